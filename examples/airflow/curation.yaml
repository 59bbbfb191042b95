# A curation of Airflow 3's API. Every Airflow serves its own spec, so none is kept here:
#
#   openapi2mcp generate https://AIRFLOW/openapi.json --curation curation.yaml --out airflow-mcp
#   cd airflow-mcp && AIRFLOW_USERNAME=... AIRFLOW_PASSWORD=... cargo run -- --base-url https://AIRFLOW
#
# tests/interop/airflow_tasks.py runs each tool against a real Airflow.
version: 1
name: airflow
instructions: Run DAGs and mend failed runs. Explain a failed run before you clear its jobs.

credentials:
  HTTPBearer:
    login:
      request: POST /auth/token
      arguments: {username: {env: AIRFLOW_USERNAME}, password: {env: AIRFLOW_PASSWORD}}
      token: reply.access_token

tools:
  list_dags:
    description: List the DAGs.
    steps:
      - id: dags
        operation: get_dags
        paginate: {by: offset, argument: offset, items: dags}
    result: {select: [dag_id, description, is_paused]}

  recent_runs:
    description: List the latest runs of a DAG, the newest first.
    input:
      dag: {type: string}
    steps:
      - id: runs
        operation: get_dag_runs
        arguments: {dag_id: "{{ input.dag }}", order_by: [-run_after], limit: 10}
    result: {select: [dag_runs.dag_run_id, dag_runs.state, dag_runs.start_date, dag_runs.end_date]}

  run_dag:
    description: Start a run of a DAG, and wait up to five minutes for its end.
    input:
      dag: {type: string}
      conf: {type: object, optional: true, description: The run's parameters.}
    steps:
      - id: started
        operation: trigger_dag_run
        arguments: {dag_id: "{{ input.dag }}", conf: "{{ input.conf }}", logical_date: null}
      - id: run
        operation: get_dag_run
        arguments: {dag_id: "{{ input.dag }}", dag_run_id: "{{ started.dag_run_id }}"}
        poll: {until: "run.state in ['success', 'failed']", every: 1s, timeout: 5m}
    result: {select: [dag_run_id, state, duration]}

  explain_failed_run:
    description: Say why each failed job of a run failed, from the end of its latest log.
    input:
      dag: {type: string}
      run: {type: string}
    steps:
      - id: jobs
        operation: get_task_instances
        arguments: {dag_id: "{{ input.dag }}", dag_run_id: "{{ input.run }}", state: [failed]}
        paginate: {by: offset, argument: offset, items: task_instances}
      - id: logs
        operation: get_log
        for_each: jobs
        arguments:
          dag_id: "{{ input.dag }}"
          dag_run_id: "{{ input.run }}"
          task_id: "{{ item.task_id }}"
          map_index: "{{ item.map_index }}"
          try_number: "{{ item.try_number }}"
          full_content: true
        accept: [404]
    output:
      failed: "{{ jobs | map(attribute='task_id') | list }}"
      reasons: |
        {% for job, log in jobs | zip(logs) -%}
        {% set lines = (log.content or [])[-200:] -%}
        {{ job.task_id }}, try {{ job.try_number }}:
        {%- for line in lines if line.error_detail %}
          {%- for error in line.error_detail %} {{ error.exc_type }}: {{ error.exc_value }}{% endfor %}
        {%- else %} {{ lines[-5:] | map(attribute='event') | join(' / ') or 'It has no log.' }}
        {%- endfor %}
        {% endfor %}

  clear_failed_jobs:
    description: Clear the failed jobs of a run, so that they run again. The person is shown which.
    destructive: true
    input:
      dag: {type: string}
      run: {type: string}
    steps:
      - id: failed
        operation: post_clear_task_instances
        read_only: true
        arguments: {dag_id: "{{ input.dag }}", dag_run_id: "{{ input.run }}", only_failed: true, dry_run: true}
        require: {that: failed.task_instances, else: This run has no failed job.}
      - id: cleared
        operation: post_clear_task_instances
        confirm: >-
          Clear these jobs of {{ input.dag }}, run {{ input.run }}:
          {{ failed.task_instances | map(attribute='task_id') | unique | sort | join(', ') }}?
        arguments:
          dag_id: "{{ input.dag }}"
          dag_run_id: "{{ input.run }}"
          task_ids: "{{ failed.task_instances | map(attribute='task_id') | unique | list }}"
          only_failed: true
          dry_run: false
    output: {cleared: "{{ cleared.task_instances | map(attribute='task_id') | sort }}"}

  set_variable_key:
    description: Change one key of a variable that holds a JSON object. Its other keys stay as they are.
    input:
      variable: {type: string}
      key: {type: string}
      value: {type: [string, number, boolean]}
    steps:
      - id: stored
        operation: get_variable
        arguments: {variable_key: "{{ input.variable }}"}
        # Airflow shows stars for the secrets that it knows, and would store them in their place.
        require:
          that: "'***' not in stored.value"
          else: Airflow hides a secret in this variable, which a change would lose. Edit it in Airflow.
      - id: saved
        operation: patch_variable
        arguments:
          variable_key: "{{ input.variable }}"
          update_mask: [value]
          key: "{{ input.variable }}"
          value: "{{ stored.value | fromjson | merge({input.key: input.value}) | tojson }}"
    output: {changed: "{{ input.key }}"}
