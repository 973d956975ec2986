name: spitzer2017
title: Spitzer et al. 2017, numbers in EEG
description: >-
  The authors' RDMs over time of 24 people who saw or heard the numbers 1 to 6 in two categories
  (Spitzer, Waschke and Summerfield 2017, Nat Hum Behav 1:0145). Each of their five models has the
  other four regressed out. They tested clusters above a threshold; here t is enhanced without one.
dataset: spitzer2017
conditions: "{imported}/conditions.tsv"

rdms:
  visual:
    file: "{imported}/visRDM{subject}.mat"
    subjects: &subjects ["01", "02", "03", "04", "05", "06", "07", "08", "09", "10", "11", "12", "13", "14", "15", "16", "17", "18", "19", "20", "21", "22", "23", "24"]
    times: epoT
    window_ms: [200, 700]
  auditory: {file: "{imported}/audRDM{subject}.mat", subjects: *subjects, times: epoT, window_ms: [200, 700]}
  magnitude: {file: "{imported}/models/magnitude.tsv"}
  identity: {file: "{imported}/models/identity.tsv"}
  category: {file: "{imported}/models/category.tsv"}
  parity: {file: "{imported}/models/parity.tsv"}
  utility: {file: "{imported}/models/utility.tsv"}

time_courses:
  visual: {source: visual, models: &models [magnitude, identity, category, parity, utility], comparator: tau_a}
  auditory: {source: auditory, models: *models, comparator: tau_a}

labels:
  visual: EEG, numbers seen
  auditory: EEG, numbers heard
  magnitude: Numerical distance
  identity: Same number
  category: Category
  parity: Parity
  utility: Distance in number × category

figures:
  triptychs: none
  draw:
    mean_rdms: {kind: triptychs, rdms: [visual, auditory], note: Means from 200 to 700 ms.}

claims:
  - claim: Seen numbers are represented by their numerical distance.
    published: p < 0.001
    checks:
      - {label: p at the peak, table: time_course_peaks, where: {time_course: visual, model: magnitude}, column: peak_p_corrected, below: 0.001}
  - claim: That effect lasts from about 200 to 700 ms.
    published: about 200–700 ms
    checks:
      - label: p at 203, 301, 402, 500, 602 and 699 ms
        table: time_courses
        where: {time_course: visual, model: magnitude, end_ms: ["203.125", "300.78125", "402.34375", "500.0", "601.5625", "699.21875"]}
        column: p_corrected
        below: 0.05
    remark: Neither their cluster's edges nor these establish when an effect starts or ends.
  - claim: Seen numbers are also represented by their colour.
    published: p < 0.01
    checks:
      - {label: p at the peak, table: time_course_peaks, where: {time_course: visual, model: category}, column: peak_p_corrected, below: 0.01}
  - claim: Seen numbers are also represented by their parity.
    published: p < 0.01
    checks:
      - {label: p at the peak, table: time_course_peaks, where: {time_course: visual, model: parity}, column: peak_p_corrected, below: 0.01}
  - claim: Seen numbers are also represented by their distance in number × colour.
    published: p < 0.01
    checks:
      - {label: p at the peak, table: time_course_peaks, where: {time_course: visual, model: utility}, column: peak_p_corrected, below: 0.01}
  - claim: Heard numbers show no numerical distance.
    published: nothing systematic
    checks:
      - {label: significant samples, table: time_course_peaks, where: {time_course: auditory, model: magnitude}, column: significant_windows, below: 1}
    remark: A test that finds nothing does not show that nothing is there.
  - claim: Heard numbers show none of the other three effects.
    published: nothing systematic
    checks:
      - {label: significant samples of category, table: time_course_peaks, where: {time_course: auditory, model: category}, column: significant_windows, below: 1}
      - {label: significant samples of parity, table: time_course_peaks, where: {time_course: auditory, model: parity}, column: significant_windows, below: 1}
      - {label: significant samples of utility, table: time_course_peaks, where: {time_course: auditory, model: utility}, column: significant_windows, below: 1}
