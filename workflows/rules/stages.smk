# One rule a stage. The command line is a parameter, so a changed value reruns the stage and what follows it.
for stage in study.stages:

    rule:
        name:
            stage.name
        input:
            stage.inputs,
        output:
            stage.outputs,
        log:
            stage.log,
        params:
            command=studies.verbatim(stage.command),
        threads: stage.threads or workflow.cores
        conda:
            "../envs/figures.yaml"
        shell:
            "{params.command:q} --threads {threads} 2>&1 | tee {log:q}"
