name: kriegeskorte2008
title: Kriegeskorte et al. 2008, reanalysed
description: >-
  The analyses of Kriegeskorte et al. 2008 (Neuron 60:1126) on the authors' stimuli and RDMs, which
  are distributed with rsatoolbox (MIT). The monkey data is from Kiani et al. 2007, and the
  judgements are from Mur et al. 2013. The raw runs and spike counts are not public.
dataset: kriegeskorte2008
conditions: "{imported}/conditions.tsv"
categories: [animacy, category]

rdms:
  monkeyIT: {file: "{imported}/rdms/monkeyIT.tsv"}
  humanIT:
    file: "{imported}/rdms/humanIT_sub-{subject}_ses-{session}.tsv"
    subjects: [BE, KO, SN, TI]
    sessions: [1, 2]
  EVC: {file: "{imported}/rdms/EVC.tsv", same_runs_as: humanIT}
  judgements:
    file: "{imported}/rdms/judgements_sub-{subject}.tsv"
    subjects: [01, 02, 03, 04, 05, 06, 07, 08, 09, 10, 11, 12, 13, 14, 15, 16]
  authors_silhouette: {file: "{imported}/rdms/authors_silhouette.tsv"}
  authors_v1: {file: "{imported}/rdms/authors_v1.tsv"}
  authors_hmax: {file: "{imported}/rdms/authors_hmax.tsv"}
  authors_hmax_other: {file: "{imported}/rdms/authors_hmax_other.tsv"}
  authors_radon: {file: "{imported}/rdms/authors_radon.tsv"}
  authors_animacy: {file: "{imported}/rdms/authors_animacy.tsv"}
  authors_categories: {file: "{imported}/rdms/authors_categories.tsv"}

models: all
images: {degrees: 2.9}
model_tests:
  against: [EVC, humanIT, monkeyIT]

# Beyond the paper: which models explain the four subjects' IT, in new subjects and new stimuli?
model_comparisons:
  humanIT: &explain
    rdm: humanIT
    models: &candidates [judgements, monkeyIT, authors_animacy, authors_categories, silhouette, colour, v1, hmax]
    weighted:
      Image models, weighted: [silhouette, colour, v1, hmax]
      All eight models, weighted: *candidates
  # Four subjects leave 3 degrees of freedom. This asks only about new stimuli in the same four.
  humanIT_same_subjects: {<<: *explain, generalise: conditions}

compare:
  - [monkeyIT, humanIT]
  - [EVC, humanIT]
  - [judgements, humanIT]
  - [silhouette, authors_silhouette]
  - [v1_framed, authors_v1]
  - [v1, authors_v1]
  - [hmax, authors_hmax]

# The question of Baldassi et al. 2013, whose own recordings are not public.
clustering: {rdms: [monkeyIT, humanIT, judgements]}

labels:
  monkeyIT: Monkey IT
  humanIT: Human IT
  EVC: Early visual cortex
  judgements: Similarity judgements
  authors_silhouette: Silhouette (authors' RDM)
  authors_v1: V1 model (authors' RDM)
  authors_hmax: HMAX-C2 on natural fragments (authors' RDM)
  authors_hmax_other: Another HMAX (authors' RDM)
  authors_radon: Radon transform (authors' RDM)
  authors_animacy: Animacy model (authors' RDM)
  authors_categories: Four-category model (authors' RDM)

figures:
  colour_by: category
  draw:
    F1_rdms: {kind: matrices, rdms: &species [monkeyIT, humanIT]}
    F2_arrangements: {kind: arrangements, rdms: *species}
    F3_scatter: {kind: scatter, rdms: *species, category: animacy}
    F4_trees: {kind: trees, rdms: *species}
    F5_category_effect: {kind: category_effect, rdms: [EVC, humanIT, monkeyIT], category: animacy}
    F6_early_visual_and_IT: {kind: scatter, rdms: [EVC, humanIT], category: animacy}
    S01_stimuli:
      kind: stimulus_sheet
      rdms: *species
      marks: ambiguous
      note: The four of the 96 images that the authors excluded are not public.
    S02_single_stimuli: {kind: condition_lines, rdms: *species}
    S03_single_stimulus_tests: {kind: single_conditions, rdms: *species}
    S04_faces:
      kind: set_contrast
      rdms: [humanIT, monkeyIT]
      category: face_set
      sets: [human faces, monkey or ape faces]
    S05_early_visual_cortex:
      kind: triptychs
      rdms: [EVC]
      note: Of the paper's three sizes, one is public, and which is not recorded.
    S06_models: {kind: triptychs, rdms: [colour, colour_low, grey, grey_low, silhouette]}
    S07_models: {kind: triptychs, rdms: [colour_histogram, scielab, v1, v1_framed, hmax]}
    S07b_model_tests: {kind: models, rdms: [EVC, humanIT, monkeyIT], category: animacy}
    S08_quartets: {kind: quartets, rdms: *species}
    S10_IT: {kind: triptychs, rdms: [humanIT], note: "Of the paper's five sizes, only 316 voxels is public."}
    S12_discriminant:
      kind: discriminant
      rdms: [EVC, humanIT_sub-BE]
      category: animacy
      note: >-
        Computed from the public RDMs of 92 stimuli: the group's for early visual cortex, and
        subject BE's at 316 voxels for IT. The paper used BE's patterns of 96 stimuli, at 1,057 and
        1,000 voxels.
    S13_pairs: {kind: pair_zooms, rdms: *species, regions: [first_higher, similar]}
    S14_pairs:
      kind: pair_zooms
      rdms: *species
      regions: [dissimilar]
      overview: [first_higher, similar, dissimilar]
    D1_sweep_monkey: {kind: cluster_sweep, rdms: [monkeyIT]}
    D2_forest_monkey: {kind: cluster_forest, rdms: [monkeyIT]}
    D3_scores_monkey: {kind: cluster_scores, rdms: [monkeyIT]}
    D4_comparison_monkey: {kind: cluster_comparison, rdms: [monkeyIT]}
    D1_sweep_human: {kind: cluster_sweep, rdms: [humanIT]}
    D2_forest_human: {kind: cluster_forest, rdms: [humanIT]}
    D3_scores_human: {kind: cluster_scores, rdms: [humanIT]}
    D4_comparison_human: {kind: cluster_comparison, rdms: [humanIT]}
    D1_sweep_judgements: {kind: cluster_sweep, rdms: [judgements]}
    D2_forest_judgements: {kind: cluster_forest, rdms: [judgements]}
    D3_scores_judgements: {kind: cluster_scores, rdms: [judgements]}
    D4_comparison_judgements: {kind: cluster_comparison, rdms: [judgements]}
  unavailable:
    S09_hemispheres: Needs the RDMs or runs of left and right IT, which are not public.
    S11_IT_without_FFA_and_PPA: Needs the runs and the localizer, which are not public.

# Tolerances follow three rules. A test holds at 0.05, or at the level printed. An approximate count
# holds within a tenth. A printed p holds within its rounding plus three standard errors of 10,000
# resamples. The agreement asked of our models is how closely each can be rebuilt. "Published" is what the paper's supplement says.
claims:
  - claim: Monkey and human IT have related dissimilarities.
    published: related (Fig. 3)
    checks:
      - {label: r, table: relatedness, where: &all {a: monkeyIT, b: humanIT, subset: all}, column: r, above: 0}
      - {label: p, table: relatedness, where: *all, column: p, below: 0.05}
  - claim: The relation holds within and between the animate and inanimate categories.
    published: tested in Fig. 3; the supplement gives no values
    checks:
      - label: p
        table: relatedness
        where: {a: monkeyIT, b: humanIT, category: animacy}
        column: p
        below: 0.05
  - claim: IT separates animate from inanimate objects in both species.
    published: categorical clustering (Figs. 1–5)
    checks:
      - label: between − within
        table: category_effects
        where: &it {rdm: [monkeyIT, humanIT], category: animacy}
        column: effect
        above: 0
      - {label: p, table: category_effects, where: *it, column: p, below: 0.05}
  - claim: Human IT is more categorical than early visual cortex.
    published: larger effect in IT (Fig. 5)
    checks:
      - label: early visual − IT, in percentiles
        table: category_differences
        where: &areas {a: EVC, b: humanIT, category: animacy, scaling: percentiles}
        column: difference
        below: 0
      - {label: p, table: category_differences, where: *areas, column: p, below: 0.05}
  - claim: Early visual cortex shows no sign of the animate–inanimate division.
    published: no evidence of categorical clustering (Fig. S5)
    checks:
      - {label: p, table: category_effects, where: {rdm: EVC, category: animacy}, column: p, above: 0.05}
    remark: The effect is a sixteenth of that in human IT, but it is there.
  - claim: About 61 of the 92 stimuli are represented alike in the two species.
    published: about 61, by permutation and by Bonferroni (Fig. S3a)
    checks:
      - label: by permutation
        table: single_conditions
        where: {<<: &pair {a: monkeyIT, b: humanIT}, significant: true}
        near: 61
        within: 6
      - {label: by Bonferroni, table: single_conditions, where: {<<: *pair, above_bonferroni: true}, near: 61, within: 6}
  - claim: Those stimuli include all the faces.
    published: all 24 faces (Fig. S3a)
    checks:
      - {label: significant faces, table: single_conditions, where: {<<: *pair, significant: true, face: face}, near: 24}
    remark: Stimulus 43, a monkey's face, falls well short.
  - claim: Human faces correlate more between the species than other stimuli, and several others less.
    published: significant (Fig. S3b)
    not_testable: >-
      The published test shuffles entries, and flags most null data sets. Figure S3b shows it as
      published, and the same pattern, but it decides nothing.
  - claim: The two ambiguous stimuli correlate least between the species.
    published: the eggplant and the back of a head (Fig. S3b)
    checks:
      - {label: ranks from the lowest, table: single_conditions, where: {<<: *pair, ambiguous: ambiguous}, column: rank, below: 3}
  - claim: The p values of the comparison of human with monkey faces.
    published: p = 0.009, 0.12 and 0.02 (Fig. S4b)
    checks:
      - label: human faces
        table: set_contrasts
        where: &human {scaling: percentiles, set: human faces}
        column: p_percentile
        near: 0.009
        within: 0.0035
      - label: monkey faces
        table: set_contrasts
        where: {scaling: percentiles, set: monkey or ape faces}
        column: p_percentile
        near: 0.12
        within: 0.015
      - label: their difference
        table: set_contrasts
        where: &both {scaling: percentiles, set: both}
        column: p_percentile
        near: 0.02
        within: 0.009
    remark: >-
      The supplement does not say how the RDMs were put on one scale. None of the four scalings
      gives all three printed values.
  - claim: Human IT tells human faces apart better than monkey IT does, and more so than monkey faces.
    published: both significant (Fig. S4b)
    checks:
      - {label: p for human faces, table: set_contrasts, where: *human, column: p, below: 0.05}
      - {label: p for the difference, table: set_contrasts, where: *both, column: p, below: 0.05}
    remark: This depends on the scaling. Both hold for z scores and for values divided by their mean.
  - claim: No image model accounts for the categorical clustering of IT.
    published: none of them could (Figs. S6, S7)
    checks:
      - label: IT's category effect − each model's, in percentiles
        table: models
        where: &models {brain: [monkeyIT, humanIT], category: animacy}
        column: shortfall
        above: 0
      - {label: corrected p, table: models, where: *models, column: shortfall_p_holm, below: 0.05}
    remark: The 14 models include V1 with and without the frame.
  - claim: The authors' silhouette, V1 and HMAX RDMs follow from the stimuli.
    published: their public RDMs
    checks:
      - {label: silhouette r, table: relatedness, where: {a: silhouette, subset: all}, column: r, near: 1, within: 1e-9}
      - {label: V1 r with a black frame, table: relatedness, where: {a: v1_framed, subset: all}, column: r, above: 0.98}
      - {label: HMAX r, table: relatedness, where: {a: hmax, subset: all}, column: r, above: 0.8}
    remark: The authors' HMAX prototypes are not public, so a closer match cannot be expected.
  - claim: The authors' V1 RDM describes the objects on their grey background.
    published: the V1 model of Fig. S7
    checks:
      - {label: r with the background continued, table: relatedness, where: {a: v1, subset: all}, column: r, above: 0.8}
    remark: It is mostly shaped by the edge of the image frame.
  - claim: Subject BE's IT discriminates animate from inanimate objects.
    published: t = 8.65, at 1,000 voxels and 96 stimuli (Fig. S12)
    checks:
      - {label: t, table: discriminants, where: &be {rdm: humanIT_sub-BE, category: animacy}, column: t, above: 0}
      - {label: p, table: discriminants, where: *be, column: p, below: 0.05}
    remark: The public RDM has 316 voxels and 92 stimuli, so t itself cannot be compared.
  - claim: Subject BE's early visual cortex does not.
    published: t = −0.178 (Fig. S12)
    not_testable: >-
      BE's early visual data is not public. The one public early visual RDM does discriminate
      (Figure S12).
  - claim: The categorical structure depends little on the number of voxels.
    published: 100 to 10,000 voxels in IT, 224 to 5,000 in early visual cortex (Figs. S5, S10)
    not_testable: One size of each region is public.
  - claim: Left and right IT are both categorical.
    published: at 266 voxels each (Fig. S9)
    not_testable: The hemispheres' data is not public.
  - claim: IT is categorical without FFA and PPA.
    published: qualitatively unchanged (Fig. S11)
    not_testable: The runs and the localizer are not public.
