# A curation of Gitea's API. Every Gitea serves its own spec, so none is kept here:
#
#   openapi2mcp generate https://GITEA/swagger.v1.json --curation curation.yaml --out gitea-mcp
#   cd gitea-mcp && GITEA_API_TOKEN=... cargo run
#
# tests/interop/check_gitea.py runs each tool against a real Gitea.
version: 1
name: gitea
instructions: Work with repositories, files and issues. Propose changes to shared repositories as pull requests.

# The spec says only in prose that the header starts with a word.
credentials:
  AuthorizationHeaderToken: {env: GITEA_API_TOKEN, prefix: "token "}

tools:
  create_repository:
    operation: createCurrentUserRepo
    description: Create a private repository with a README.
    arguments:
      private: {value: true}
      auto_init: {value: true}
      readme: {value: Default}
    result: {select: [full_name, private, default_branch, html_url]}

  create_file:
    operation: repoCreateFile
    description: Commit a new file. Its content is base64.
    arguments:
      filepath: {name: path, slashes: true}
      # A commit is made by the token's owner, and now.
      author: {hide: true}
      committer: {hide: true}
      dates: {hide: true}
    result: {select: [content.path, commit.sha]}

  read_file:
    operation: repoGetRawFile
    description: Read a file.
    arguments:
      filepath: {name: path, slashes: true}

  open_issue:
    operation: issueCreateIssue
    description: Open an issue.
    result: {select: [number, title, state, html_url]}

  list_issues:
    operation: issueListIssues
    description: List a repository's issues, newest first.
    arguments:
      type: {value: issues}
      limit: {value: 10}
    paginate: {by: page, argument: page, max_items: 15}
    result: {select: [number, title, state, user.login, labels.name]}

  attach_file:
    operation: issueCreateIssueAttachment
    description: Attach a file to an issue.
    arguments:
      index: {name: number}
    result: {select: [name, size, uuid, browser_download_url]}

  # No rule is needed to withhold each application's client_secret.
  list_oauth_applications:
    operation: userGetOauth2Application
    description: List your OAuth applications.

  propose_file:
    description: Add a file on a new branch, and open a pull request for it.
    input:
      owner: {type: string}
      repo: {type: string}
      branch: {type: string, description: A name for the new branch.}
      path: {type: string, description: "Where the file goes, such as docs/setup.md."}
      content: {type: string, description: The file's content in base64.}
      title: {type: string, description: The title of the commit and of the pull request.}
    steps:
      - id: repository
        operation: repoGet
        arguments: {owner: "{{ input.owner }}", repo: "{{ input.repo }}"}
        require: {that: not repository.archived, else: An archived repository takes no changes.}
      - id: file
        operation: repoCreateFile
        slashes: [filepath]
        arguments:
          owner: "{{ input.owner }}"
          repo: "{{ input.repo }}"
          filepath: "{{ input.path }}"
          content: "{{ input.content }}"
          message: "{{ input.title }}"
          new_branch: "{{ input.branch }}"
      - id: pull
        operation: repoCreatePullRequest
        arguments:
          owner: "{{ input.owner }}"
          repo: "{{ input.repo }}"
          base: "{{ repository.default_branch }}"
          head: "{{ input.branch }}"
          title: "{{ input.title }}"
    output: {number: "{{ pull.number }}", url: "{{ pull.html_url }}", commit: "{{ file.commit.sha }}"}
