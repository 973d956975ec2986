name: algonauts2019
title: Kriegeskorte et al. 2008, in 15 other people
description: >-
  Do the claims of Kriegeskorte et al. 2008 (Neuron 60:1126) hold in 15 other people who saw the
  same 92 images? Their RDMs are from the Algonauts Project 2019 (Cichy et al.), and are distributed
  with Net2Brain (BSD-3). The stimuli and the 2008 RDMs are distributed with rsatoolbox (MIT). The
  monkey data is from Kiani et al. 2007, and is the same as in 2008.
dataset: algonauts2019
conditions: "{imported}/conditions.tsv"
categories: [animacy, category]

rdms:
  IT:
    file: "{imported}/algonauts/IT_sub-{subject}.tsv"
    subjects: &subjects [01, 02, 03, 04, 05, 06, 07, 08, 09, 10, 11, 12, 13, 14, 15]
  EVC: {file: "{imported}/algonauts/EVC_sub-{subject}.tsv", subjects: *subjects, same_runs_as: IT}
  monkeyIT: {file: "{imported}/rdms/monkeyIT.tsv"}
  humanIT:
    file: "{imported}/rdms/humanIT_sub-{subject}_ses-{session}.tsv"
    subjects: [BE, KO, SN, TI]
    sessions: [1, 2]

models: all
images: {degrees: 2.9}
model_tests:
  against: [EVC, IT]

model_comparisons:
  regions:
    rdm: [EVC, IT]
    models: [monkeyIT, humanIT, animacy, category, silhouette, v1, hmax]
    contrasts:
      where: {rdms: [IT, EVC]}

compare:
  - [monkeyIT, IT]
  - [humanIT, IT]
  - [EVC, IT]
  - [monkeyIT, EVC]
  - [humanIT, EVC]

labels:
  IT: IT
  EVC: Early visual cortex
  monkeyIT: Monkey IT
  humanIT: Human IT of 2008
  animacy: Animacy
  category: Six categories

figures:
  colour_by: category
  triptychs: group
  draw:
    F1_rdms: {kind: matrices, rdms: &species [monkeyIT, IT]}
    F3_scatter: {kind: scatter, rdms: *species, category: animacy}
    F5_category_effect: {kind: category_effect, rdms: [EVC, IT, monkeyIT], category: animacy}
    S03_single_stimulus_tests: {kind: single_conditions, rdms: *species}
    S04_faces:
      kind: set_contrast
      rdms: [IT, monkeyIT]
      category: face_set
      sets: [human faces, monkey or ape faces]
    S07b_model_tests: {kind: models, rdms: [EVC, IT], category: animacy}

# The claims of kriegeskorte2008 about human IT as a group, with the same checks and tolerances.
# Those about printed p values, one subject or the authors' models are about that data alone.
claims:
  - claim: Monkey and human IT have related dissimilarities.
    published: related (Fig. 3)
    checks:
      - {label: r, table: relatedness, where: &all {a: monkeyIT, b: IT, subset: all}, column: r, above: 0}
      - {label: p, table: relatedness, where: *all, column: p, below: 0.05}
  - claim: The relation holds within and between the animate and inanimate categories.
    published: tested in Fig. 3; the supplement gives no values
    checks:
      - {label: p, table: relatedness, where: {a: monkeyIT, b: IT, category: animacy}, column: p, below: 0.05}
  - claim: Human IT separates animate from inanimate objects.
    published: categorical clustering (Figs. 1–5)
    checks:
      - {label: between − within, table: category_effects, where: &it {rdm: IT, category: animacy}, column: effect, above: 0}
      - {label: p, table: category_effects, where: *it, column: p, below: 0.05}
  - claim: Human IT is more categorical than early visual cortex.
    published: larger effect in IT (Fig. 5)
    checks:
      - label: early visual − IT, in percentiles
        table: category_differences
        where: &areas {a: EVC, b: IT, category: animacy, scaling: percentiles}
        column: difference
        below: 0
      - {label: p, table: category_differences, where: *areas, column: p, below: 0.05}
  - claim: Early visual cortex shows no sign of the animate–inanimate division.
    published: no evidence of categorical clustering (Fig. S5)
    checks:
      - {label: p, table: category_effects, where: {rdm: EVC, category: animacy}, column: p, above: 0.05}
  - claim: About 61 of the 92 stimuli are represented alike in the two species.
    published: about 61, by permutation and by Bonferroni (Fig. S3a)
    checks:
      - label: by permutation
        table: single_conditions
        where: {<<: &pair {a: monkeyIT, b: IT}, significant: true}
        near: 61
        within: 6
      - {label: by Bonferroni, table: single_conditions, where: {<<: *pair, above_bonferroni: true}, near: 61, within: 6}
  - claim: Those stimuli include all the faces.
    published: all 24 faces (Fig. S3a)
    checks:
      - {label: significant faces, table: single_conditions, where: {<<: *pair, significant: true, face: face}, near: 24}
  - claim: The two ambiguous stimuli correlate least between the species.
    published: the eggplant and the back of a head (Fig. S3b)
    checks:
      - {label: ranks from the lowest, table: single_conditions, where: {<<: *pair, ambiguous: ambiguous}, column: rank, below: 3}
  - claim: Human IT tells human faces apart better than monkey IT does, and more so than monkey faces.
    published: both significant (Fig. S4b)
    checks:
      - {label: p for human faces, table: set_contrasts, where: {scaling: percentiles, set: human faces}, column: p, below: 0.05}
      - {label: p for the difference, table: set_contrasts, where: {scaling: percentiles, set: both}, column: p, below: 0.05}
  - claim: No image model accounts for the categorical clustering of IT.
    published: none of them could (Figs. S6, S7)
    checks:
      - label: IT's category effect − each model's, in percentiles
        table: models
        where: &models {brain: IT, category: animacy}
        column: shortfall
        above: 0
      - {label: corrected p, table: models, where: *models, column: shortfall_p_holm, below: 0.05}
