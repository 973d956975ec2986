name: haxby2001
title: Haxby et al. 2001, one slice
description: >-
  One axial slice of one subject of Haxby et al. 2001 (Science 293:2425), with 8 categories in
  blocks. BOLD, motion and mask as prepared for PyMVPA (CC BY-SA 3.0); events from OpenNeuro
  ds000105 (CC0). The grouping of the categories into kinds is model-labelled.
dataset: haxby2001
conditions: "{imported}/conditions.tsv"
categories: [kind]

fmri:
  runs: haxby2001/runs.tsv
  motion_format: fsl
  rois:
    posterior: {mask: &slice "{imported}/mask.nii.gz", sizes: [50, 100, 200, 316], two_sets: true, distance: correlation}
    left: {mask: *slice, sizes: [100], hemisphere: left, distance: correlation}
    right: {mask: *slice, sizes: [100], hemisphere: right, distance: correlation}
    slice: {mask: *slice, distance: crossnobis, noise: shrinkage}

searchlights:
  kind: {models: [kind], mask: *slice, radius_mm: 10}

compare:
  - [left_size-100, right_size-100]

labels:
  posterior: Posterior slice
  left: Left hemisphere
  right: Right hemisphere
  slice: Whole slice, crossnobis

figures:
  draw:
    sizes:
      kind: triptychs
      rdms: [posterior_size-50, posterior_size-100, posterior_size-200, posterior_size-316]
    hemispheres: {kind: triptychs, rdms: &sides [left_size-100, right_size-100]}
    left_against_right: {kind: scatter, rdms: *sides}
    category_effect:
      kind: category_effect
      rdms: [posterior_size-50, posterior_size-100, posterior_size-200, posterior_size-316]
      category: kind
    replication: {kind: two_sets, rdms: [posterior_size-50, posterior_size-316]}
