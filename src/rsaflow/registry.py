"""Every kind of source and every analysis, in the order of the report. See docs/architecture.md."""

SOURCES = (
    "rsaflow.sources.fmri.source:FmriSource",
    "rsaflow.sources.spikes.source:SpikeSources",
    "rsaflow.sources.meeg.source:MeegSources",
    "rsaflow.sources.patterns.source:PatternSources",
    "rsaflow.sources.rdms.source:RdmSources",
    "rsaflow.sources.images.source:ImageModels",
)
ANALYSES = (
    "rsaflow.analyses.overview.analysis:Overview",
    "rsaflow.analyses.relatedness.analysis:Relatedness",
    "rsaflow.analyses.categories.analysis:CategoryTests",
    "rsaflow.analyses.model_tests.analysis:ModelTesting",
    "rsaflow.analyses.clusters.analysis:Clusters",
    "rsaflow.analyses.model_comparison.analysis:ModelComparisons",
    "rsaflow.analyses.parcels.analysis:Parcels",
    "rsaflow.analyses.reinstatement.analysis:Reinstatements",
    "rsaflow.analyses.searchlight.analysis:Searchlights",
    "rsaflow.analyses.time_course.analysis:TimeCourses",
    "rsaflow.analyses.quality.analysis:Quality",
)
