name: demo
title: rsaflow's demo study
description: >-
  A simulation of the design of Kriegeskorte et al. 2008: 96 pictures, raw fMRI runs of two people
  and spike counts of two monkeys. IT has a planted categorical geometry that the species share,
  and early visual cortex one that follows the images.
dataset: demo
simulated: true
conditions: "{imported}/conditions.tsv"
categories: [animacy, category]

fmri:
  runs: demo/runs.tsv
  localizer: demo/localizer.tsv
  motion_format: fsl
  rois:
    IT: {mask: &it "{imported}/masks/sub-{subject}_IT.nii.gz", sizes: [100, 316, 1000, 3162, 10000], distance: correlation}
    EVC: {mask: "{imported}/masks/sub-{subject}_EVC.nii.gz", sizes: [224, 1057, 5000], distance: correlation}
    leftIT: {mask: *it, sizes: [266], hemisphere: left, distance: correlation}
    rightIT: {mask: *it, sizes: [266], hemisphere: right, distance: correlation}
    FFA: {mask: *it, sizes: [300], hemisphere: balanced, contrast: [faces, objects], distance: correlation}
    PPA: {mask: *it, sizes: [400], hemisphere: balanced, contrast: [places, objects], distance: correlation}
    restIT: {mask: *it, sizes: [316], exclude: [FFA, PPA], distance: correlation}

spikes:
  monkeyIT:
    file: "{imported}/spikes/monkey-{subject}.tsv"
    subjects: [1, 2]
    window_ms: [71, 211]
    min_trials: 4
    distance: correlation

rdms:
  plantedIT: {file: "{imported}/truth/IT.tsv"}
  plantedEVC: {file: "{imported}/truth/EVC.tsv"}

models: all
model_tests:
  against: [EVC_size-1057, IT_size-316, monkeyIT]

compare:
  - [monkeyIT, IT_size-316]
  - [EVC_size-1057, IT_size-316]
  - [plantedIT, IT_size-316]
  - [plantedIT, monkeyIT]
  - [plantedEVC, EVC_size-1057]

clustering: {rdms: [monkeyIT]}

labels:
  monkeyIT: Monkey IT
  IT: Human IT
  EVC: Early visual cortex
  leftIT: Left human IT
  rightIT: Right human IT
  restIT: Human IT without FFA and PPA
  plantedIT: Planted IT geometry
  plantedEVC: Planted early visual geometry

figures:
  colour_by: category
  draw:
    F1_rdms: {kind: matrices, rdms: &species [monkeyIT, IT_size-316]}
    F2_arrangements: {kind: arrangements, rdms: *species}
    F3_scatter: {kind: scatter, rdms: *species, category: animacy}
    F4_trees: {kind: trees, rdms: *species}
    F5_category_effect: {kind: category_effect, rdms: &areas [EVC_size-1057, IT_size-316], category: animacy}
    F6_early_visual_and_IT: {kind: scatter, rdms: *areas, category: animacy}
    S01_stimuli: {kind: stimulus_sheet, rdms: *species, marks: ambiguous}
    S02_single_stimuli: {kind: condition_lines, rdms: *species}
    S03_single_stimulus_tests: {kind: single_conditions, rdms: *species}
    S04_faces:
      kind: set_contrast
      rdms: [IT_size-316, monkeyIT]
      category: face_set
      sets: [human faces, monkey or ape faces]
    S05_early_visual_sizes: {kind: triptychs, rdms: [EVC_size-224, EVC_size-1057, EVC_size-5000]}
    S06_models: {kind: triptychs, rdms: [colour, colour_low, grey, grey_low, silhouette]}
    S07_models: {kind: triptychs, rdms: [colour_histogram, scielab, v1, hmax]}
    S07b_model_tests: {kind: models, rdms: [EVC_size-1057, IT_size-316, monkeyIT], category: animacy}
    S08_quartets: {kind: quartets, rdms: *species}
    S09_hemispheres: {kind: triptychs, rdms: [leftIT_size-266, rightIT_size-266]}
    S10_IT_sizes:
      kind: triptychs
      rdms: [IT_size-100, IT_size-316, IT_size-1000, IT_size-3162, IT_size-10000]
    S11_IT_without_FFA_and_PPA: {kind: triptychs, rdms: [restIT_size-316]}
    S12_discriminant:
      kind: discriminant
      rdms: [EVC_size-1057_sub-01, IT_size-1000_sub-01]
      category: animacy
    S13_pairs: {kind: pair_zooms, rdms: *species, regions: [first_higher, similar]}
    S14_pairs:
      kind: pair_zooms
      rdms: *species
      regions: [dissimilar]
      overview: [first_higher, similar, dissimilar]
    D1_sweep: {kind: cluster_sweep, rdms: [monkeyIT]}
    D2_forest: {kind: cluster_forest, rdms: [monkeyIT]}
    D3_scores: {kind: cluster_scores, rdms: [monkeyIT]}
    D4_comparison: {kind: cluster_comparison, rdms: [monkeyIT]}

claims:
  - claim: Each region's planted geometry is recovered.
    published: planted
    checks:
      - {label: r, table: relatedness, where: {a: [plantedIT, plantedEVC], subset: all}, column: r, above: 0.7}
  - claim: IT separates animate from inanimate objects in both species.
    published: planted
    checks:
      - {label: p, table: category_effects, where: {rdm: [monkeyIT, IT_size-316], category: animacy}, column: p, below: 0.05}
  - claim: IT is more categorical than early visual cortex.
    published: planted
    checks:
      - label: early visual − IT, upper end of the interval
        table: category_differences
        where: {a: EVC_size-1057, b: IT_size-316, category: animacy, scaling: percentiles}
        column: high
        below: 0
