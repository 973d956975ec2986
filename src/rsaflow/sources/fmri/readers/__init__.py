"""The files of a session: runs, events, confounds and sidecars."""
