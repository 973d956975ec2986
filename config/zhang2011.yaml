name: zhang2011
title: Zhang et al. 2011, monkey IT
description: >-
  132 units of monkey IT from Zhang et al. 2011 (PNAS 108:8850), with 7 objects at 3 positions.
  The rasters are distributed with NeuroDecodeR (Meyers; GPL-3).
dataset: zhang2011
conditions: "{imported}/conditions.tsv"
categories: [object, position]

spikes:
  monkeyIT:
    rasters: "{imported}/rasters"
    label: combined_ID_position
    window_ms: [71, 211]
    distance: correlation
    two_sets: true

time_courses:
  object_and_position:
    models: [object, position]
    span_ms: [-500, 500]   # the whole of each raster

clustering: {rdms: [monkeyIT]}

labels:
  monkeyIT: Monkey IT
