# Eleven tools for maintaining one repository, out of GitHub's 1,200 operations.
version: 1
name: github
instructions: Triage issues, review pull requests and look into failed runs in one GitHub repository.

credentials:
  token: {type: bearer, env: GITHUB_TOKEN}

headers:
  X-GitHub-Api-Version: "2022-11-28"

tools:
  # The server supplies the owner and the repository, so the model cannot reach another one.
  list_issues:
    operation: issues/list-for-repo
    description: List issues and pull requests, newest first. Only a pull request has `pull_request`.
    arguments:
      <<: &repository {owner: {env: GITHUB_OWNER}, repo: {env: GITHUB_REPO}}
      per_page: &page_size {value: 30}
      page: {hide: true}
    paginate: {by: link, max_items: 30}
    result: {select: [number, title, state, user.login, labels.name, comments, updated_at, pull_request.html_url]}

  # Two requests, one call.
  read_issue:
    description: Read an issue or a pull request with its first 100 comments.
    input:
      number: &number {type: integer, minimum: 1, description: The number of the issue or pull request.}
    steps:
      - id: issue
        operation: issues/get
        arguments: &issue {<<: *repository, issue_number: "{{ input.number }}"}
      - id: comments
        operation: issues/list-comments
        arguments: {<<: *issue, per_page: 100}
    output:
      title: "{{ issue.title }}"
      state: "{{ issue.state }}"
      author: "{{ issue.user.login }}"
      body: "{{ issue.body }}"
      comments: "{{ comments }}"
    result: {select: [title, state, author, body, comments.user.login, comments.created_at, comments.body]}

  open_issue:
    description: Open an issue.
    input:
      title: {type: string, maxLength: 256}
      body: {type: string, description: Markdown.}
      labels: {type: array, items: {type: string}, optional: true}
    steps:
      - id: issue
        operation: issues/create
        arguments:
          <<: *repository
          title: "{{ input.title }}"
          body: "{{ input.body }}"
          labels: "{{ input.labels }}"
    output: {number: "{{ issue.number }}", url: "{{ issue.html_url }}"}

  comment:
    operation: issues/create-comment
    description: Comment on an issue or a pull request.
    arguments: {<<: *repository, issue_number: {name: number}}
    result: {select: [html_url]}

  close_issue:
    description: Close an open issue, with a comment that says why.
    input:
      number: *number
      reason: {type: string, enum: [completed, not_planned]}
      comment: {type: string}
    steps:
      - id: issue
        operation: issues/get
        arguments: *issue
        require: {that: "issue.state == 'open'", else: The issue is closed already.}
      - id: note
        operation: issues/create-comment
        arguments: {<<: *issue, body: "{{ input.comment }}"}
      - id: closed
        operation: issues/update
        arguments: {<<: *issue, state: closed, state_reason: "{{ input.reason }}"}
    output: {state: "{{ closed.state }}", url: "{{ note.html_url }}"}

  list_pull_requests:
    operation: pulls/list
    description: List pull requests, newest first.
    arguments: {<<: *repository, per_page: *page_size, page: {hide: true}}
    paginate: {by: link, max_items: 30}
    result: {select: [number, title, state, draft, user.login, head.ref, base.ref, updated_at]}

  pull_request_status:
    description: Say whether a pull request can be merged, with its checks and reviews.
    input: {number: *number}
    steps:
      - id: pull
        operation: pulls/get
        arguments: &pull {<<: *repository, pull_number: "{{ input.number }}"}
      - id: checks
        operation: checks/list-for-ref
        arguments: {<<: *repository, ref: "{{ pull.head.sha }}", per_page: 100}
      - id: reviews
        operation: pulls/list-reviews
        arguments: {<<: *pull, per_page: 100}
    output:
      title: "{{ pull.title }}"
      sha: "{{ pull.head.sha }}"
      state: "{{ pull.mergeable_state }}"
      checks: "{{ checks.check_runs }}"
      reviews: "{{ reviews }}"
    result: {select: [title, sha, state, checks.name, checks.conclusion, reviews.user.login, reviews.state]}

  pull_request_changes:
    operation: pulls/list-files
    description: Read the patch of each file that a pull request changes.
    arguments: {<<: *repository, pull_number: {name: number}, per_page: *page_size, page: {hide: true}}
    paginate: {by: link, max_items: 30}
    result: {select: [filename, status, additions, deletions, patch]}

  # The person agrees first, and only the commit that was reviewed can be merged.
  merge_pull_request:
    description: Squash and merge a pull request that has no conflict and no failing check.
    destructive: true
    input:
      number: *number
      sha: {type: string, pattern: "^[0-9a-f]{40}$", description: The `sha` that pull_request_status gave.}
    confirm: "Squash and merge pull request {{ input.number }} at {{ input.sha }}?"
    steps:
      - id: pull
        operation: pulls/get
        arguments: *pull
        require: {that: "pull.mergeable_state == 'clean'", else: "It is not ready: its state is {{ pull.mergeable_state }}."}
      - id: merge
        operation: pulls/merge
        arguments: {<<: *pull, sha: "{{ input.sha }}", merge_method: squash}
    output: {merged: "{{ merge.merged }}", commit: "{{ merge.sha }}"}

  list_failed_runs:
    operation: actions/list-workflow-runs-for-repo
    description: List the workflow runs that failed, newest first.
    arguments:
      <<: *repository
      status: {value: failure}
      per_page: {value: 10}
      page: {hide: true}
      check_suite_id: {hide: true}
      exclude_pull_requests: {value: true}
    paginate: {by: link, items: workflow_runs, max_items: 10}
    result: {select: [id, name, display_title, head_branch, created_at, html_url]}

  # The server does the waiting, so the model spends no turns on it.
  rerun_failed_jobs:
    description: Run the failed jobs of a workflow run again, and wait up to four minutes for the outcome.
    input: {run_id: {type: integer}}
    steps:
      - id: before
        operation: actions/get-workflow-run
        arguments: &run {<<: *repository, run_id: "{{ input.run_id }}"}
        require: {that: "before.conclusion == 'failure'", else: That run has not failed.}
      - id: restart
        operation: actions/re-run-workflow-failed-jobs
        arguments: *run
      - id: run
        operation: actions/get-workflow-run
        arguments: *run
        poll: {until: "run.run_attempt > before.run_attempt and run.status == 'completed'", every: 15s, timeout: 4m}
    output: {status: "{{ run.status }}", conclusion: "{{ run.conclusion }}", url: "{{ run.html_url }}"}
