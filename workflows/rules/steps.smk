# A rule for each stage and figure. It waits for the batches that hold its runs.
for step in session.study.steps.values():

    rule:
        name:
            step.name
        input:
            session.step_inputs(step),
        output:
            touch(session.marker(step.name)),
        localrule: True


rule:
    name:
        REPORT
    input:
        session.markers(),
    output:
        report(
            directory(session.report_folder),
            patterns=["{kind}/{name}"],
            category="{kind}",
            labels={"name": "{name}"},
        ),
    log:
        session.study.scratch / "report.log",
    params:
        command=session.summary_command,
    localrule: True
    conda:
        "../envs/figures.yaml"
    shell:
        "{params.command:q} 2>&1 | tee {log:q}"
