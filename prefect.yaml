# Copy this beside your project.toml and run `prefect deploy --all` there. docs/guides/operations.md has the steps.
name: untemplate
prefect-version: 3.9.8

definitions:
  common: &common
    entrypoint: untemplate.flows.pipeline.refresh
    work_pool:
      name: untemplate
    # Runs that were missed while the worker was down would otherwise all run in turn.
    concurrency_limit:
      limit: 1
      collision_strategy: CANCEL_NEW

deployments:
  - <<: *common
    name: refresh
    description: Fetch what changed, extract it, merge, check and publish.
    parameters:
      project: project.toml
      out: out
    schedules:
      - cron: "0 3 * * *"
        timezone: UTC

  - <<: *common
    name: review-sample
    description: Apply the verdicts so far and draw a new review sample, without fetching.
    parameters:
      project: project.toml
      out: out
      redraw: true
      fetch: false
    schedules:
      - cron: "0 6 * * 1"
        timezone: UTC
