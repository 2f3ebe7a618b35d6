for figure in study.figures:

    rule:
        name:
            f"figure-{figure.name}"
        input:
            figure.inputs,
        output:
            report(figure.outputs[0], category="Figures", labels={"figure": figure.name}),
        log:
            figure.log,
        params:
            command=studies.verbatim(figure.command),
        conda:
            "../envs/figures.yaml"
        shell:
            "{params.command:q} 2>&1 | tee {log:q}"
