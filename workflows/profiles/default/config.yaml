# Snakemake applies this profile to every run of the Snakefile beside it.
cores: all
keep-going: true
rerun-incomplete: true
