"""RDMs in a sphere around each voxel, compared with models."""
