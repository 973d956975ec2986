"""What `init` finds in BIDS and fMRIPrep folders."""
