name: demo_brain
title: rsaflow's demo of the whole brain
description: >-
  Simulated betas of 12 people, in a volume and on the cortical surface. Animacy is planted in
  ventral temporal cortex and shape in occipital cortex. Only experts also have animacy in right
  parietal cortex. The atlas's 48 parcels are arbitrary.
dataset: demo_brain
simulated: true
conditions: demo_brain/conditions.tsv
participants: demo_brain/participants.tsv
inference: {permutations: 2000}

patterns:
  volume:
    file: "{imported}/sub-{subject}_space-MNI152_betas.nii.gz"
    subjects: &subjects ["01", "02", "03", "04", "05", "06", "07", "08", "09", "10", "11", "12"]
    ids: demo_brain/betas.tsv
    atlas: "{imported}/space-MNI152_dseg.nii.gz"
    names: demo_brain/parcels.tsv
  surface:
    file: "{imported}/sub-{subject}_hemi-{hemi}_space-fsaverage5_betas.func.gii"
    subjects: *subjects
    ids: demo_brain/betas.tsv
    atlas: "{imported}/hemi-{hemi}_space-fsaverage5_dseg.func.gii"
    names: demo_brain/parcels.tsv
    mesh: fsaverage5

model_comparisons:
  parcels:
    rdm: [volume, surface]
    models: [animacy, shape]
    generalise: subjects

searchlights:
  volume:
    source: volume
    models: [animacy, shape]
    radius_mm: 9
    differences: [[animacy, shape]]
    contrasts:
      expertise: {column: group, groups: [expert, novice]}
  surface:
    source: surface
    models: [animacy, shape]

claims:
  - claim: Shape is represented in occipital cortex, and nowhere else.
    published: planted
    checks:
      - {label: y of each cluster's peak, table: searchlight_clusters, where: {model: shape, contrast: n/a}, column: y_mm, below: -65}
  - claim: Experts have more animacy than novices in right parietal cortex.
    published: planted
    checks:
      - {label: p, table: searchlights, where: {model: animacy, contrast: expertise}, column: p_tfce, below: 0.05}
      - {label: z of the peak, table: searchlights, where: {model: animacy, contrast: expertise}, column: z_mm, above: 25}
