//! An operation's effect comes from its method and its words, and every guard goes by it.

use openapi2mcp_tests::{Project, Reply, json};

fn school() -> Project {
    Project::new(
        "
        GET /pupils/list as list_pupils:
        GET /pupils/delete as delete_pupil:
        GET /pupils/{id} as get_pupil:
        POST /pupils as add_pupil:
        PATCH /pupils as edit_pupils:
        POST /pupils/bulk-delete as delete_pupils:",
    )
}

fn busy() -> Reply {
    Reply::empty(503).header("Retry-After", "0")
}

#[test]
fn a_get_that_writes_is_never_repeated() {
    let mut server = school().serve();
    for (tool, tries) in [("list_pupils", 3), ("delete_pupil", 1)] {
        let call = server.reply(busy()).call(tool, json!({}));
        assert_eq!(call.assert_fails(&["503"]).sent.len(), tries, "{tool}");
    }
}

#[test]
fn a_path_value_does_not_turn_a_read_into_that_write() {
    let call = school().serve().call("get_pupil", json!({"id": "delete"}));
    assert!(call.assert_fails(&[]).sent.is_empty());
}

#[test]
fn a_task_does_not_repeat_it_either() {
    let curation = "
        tools:
          expel:
            description: Expel a pupil.
            steps: [{id: gone, operation: delete_pupil}]";
    let mut server = school().curation(curation).serve();
    let call = server.reply(busy()).call("expel", json!({}));
    assert_eq!(call.assert_fails(&["503"]).sent.len(), 1);
}

#[test]
fn the_curation_may_know_that_it_only_reads() {
    let curation = "tools: {rehearse: {operation: delete_pupil, read_only: true}}";
    let mut server = school().curation(curation).serve();
    let call = server.reply(busy()).call("rehearse", json!({}));
    assert_eq!(call.assert_fails(&["503"]).sent.len(), 3);
}

#[test]
fn what_is_said_of_a_whole_path_does_not_make_its_get_a_write() {
    let project = Project::new(
        "
        paths:
          /aliases/{id}:
            description: Update, read or delete an alias.
            get: {operationId: alias-read-by-id}
            post: {operationId: alias-update-by-id}
          /cache:
            description: Clear the cache.
            get: {operationId: cache}",
    );
    let mut server = project.flags(&["--read-only"]).serve();
    assert_eq!(server.tool_names(), ["alias_read_by_id"]);
}
