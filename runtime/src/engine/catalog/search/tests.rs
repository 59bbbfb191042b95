use super::Index;
use super::phrasing::plain_words;
use super::vocabulary::are_kin;
use openapi2mcp_contract::words::{self, stem};
use openapi2mcp_contract::{Operation, Tool};

fn library() -> Vec<Tool> {
    let rows = [
        (
            "list_book_reviews",
            "List the reviews of a book",
            "GET",
            "/books/{id}/reviews",
        ),
        (
            "create_book_review",
            "Create a review",
            "POST",
            "/books/{id}/reviews",
        ),
        ("list_books", "List books", "GET", "/books"),
        ("get_book", "Get a book", "GET", "/books/{id}"),
        ("create_book", "Create a book", "POST", "/books"),
        ("update_book", "Update a book", "PATCH", "/books/{id}"),
        ("delete_book", "Delete a book", "DELETE", "/books/{id}"),
        (
            "get_organization",
            "Get an organization",
            "GET",
            "/organizations/{id}",
        ),
        (
            "create_renewal",
            "Create a renewal\nExtends a loan.",
            "POST",
            "/renewals",
        ),
        ("get_waitlist", "Get the waitlist", "GET", "/waitlist"),
        (
            "disable_reminders",
            "Disable reminders",
            "POST",
            "/reminders/disable",
        ),
        (
            "enable_reminders",
            "Enable reminders",
            "POST",
            "/reminders/enable",
        ),
    ];
    tools(&rows)
}

/// A tool's name, description, method and path.
type Row = (&'static str, &'static str, &'static str, &'static str);

fn tools(rows: &[Row]) -> Vec<Tool> {
    let tool = |&(name, description, method, path): &Row| {
        let tool = Tool::new(name, description).request(Operation::new(method, path));
        Tool {
            read_only: method == "GET",
            ..tool
        }
    };
    rows.iter().map(tool).collect()
}

#[track_caller]
fn assert_first(tools: &[Tool], request: &str, name: &str) {
    let found = Index::new(tools).search(request);
    let first = found.first().map(|&at| &*tools[at].name);
    assert_eq!(first, Some(name), "{request}");
}

#[test]
fn everyday_requests_find_their_tool_first() {
    let tools = library();
    for (request, name) in [
        ("add a book", "create_book"),
        ("get rid of this book", "delete_book"),
        ("change a book", "update_book"),
        ("show a book", "get_book"),
        ("which books are there?", "list_books"),
        ("write a review of a book", "create_book_review"),
        ("org", "get_organization"),
        ("organizaton", "get_organization"),
        ("renew", "create_renewal"),
        ("extending loans", "create_renewal"),
        ("wait list", "get_waitlist"),
        ("turn on reminders", "enable_reminders"),
        ("list_book_reviews", "list_book_reviews"),
        ("remove", "delete_book"),
        ("turn the reminders off", "disable_reminders"),
        ("make the book longer", "update_book"),
        ("unbook a title", "delete_book"),
    ] {
        assert_first(&tools, request, name);
    }
}

#[test]
fn a_format_ending_does_not_hide_a_collection() {
    for path in ["/loans.json", "/loans/json", "/loans.{format}", "/loans/"] {
        let tools = tools(&[
            ("one", "Loan", "GET", "/loans/{id}"),
            ("many", "Loan", "GET", path),
        ]);
        assert_first(&tools, "which loans are there", "many");
    }
}

#[test]
fn an_opening_does_not_hide_the_verb() {
    for (request, name) in [
        ("how do I add a book", "create_book"),
        ("I'd like to remove a book", "delete_book"),
        ("is there a way to change a book", "update_book"),
        ("help me: how to delete a book", "delete_book"),
        ("tool that deletes a book", "delete_book"),
    ] {
        assert_first(&library(), request, name);
    }
    assert_eq!(plain_words("help me"), ["help", "me"]);
}

#[test]
fn idioms_are_read_whole() {
    let tools = tools(&[
        ("list_users", "List users", "GET", "/users"),
        ("list_logs", "List the logs of a user", "GET", "/logs"),
        ("get_me", "Get the current user", "GET", "/me"),
        ("get_shelf", "Get a shelf", "GET", "/shelf/{id}"),
        ("list_shelf_contents", "", "GET", "/shelf/{id}/contents"),
        ("delete_audit", "Delete an audit", "DELETE", "/audits/{id}"),
        ("start_audit", "Start an audit", "POST", "/audits"),
    ]);
    assert_first(&tools, "who am I?", "get_me");
    assert_first(&tools, "which user am I logged in as", "get_me");
    assert_first(&tools, "what's in this shelf", "list_shelf_contents");
    assert_first(&tools, "kick off an audit", "start_audit");
}

#[test]
fn a_verb_is_known_by_its_object_or_its_particle() {
    assert_first(&library(), "removing a book", "delete_book");
    assert_first(&library(), "editing my book", "update_book");
    assert_first(&library(), "take that book down", "delete_book");
    assert_first(&library(), "donate our book", "create_book");
    assert_first(&library(), "all my books", "list_books");
}

#[test]
fn who_asks_for_people_by_any_name() {
    let tools = tools(&[
        ("list_talks", "List talks", "GET", "/talks"),
        (
            "list_attendees",
            "List the attendees of a talk",
            "GET",
            "/talks/{id}/attendees",
        ),
    ]);
    assert_first(&tools, "who was at the talk", "list_attendees");
}

#[test]
fn finding_prefers_a_search_tool() {
    let tools = tools(&[
        (
            "get_author_prizes",
            "Get an author's prizes",
            "GET",
            "/authors/{id}/prizes",
        ),
        (
            "search",
            "Search\nCovers books and authors.",
            "GET",
            "/search",
        ),
    ]);
    assert_first(&tools, "find an author", "search");
    assert_first(&tools, "look for an author", "search");
}

#[test]
fn my_counts_for_less_than_the_thing_that_is_mine() {
    let tools = tools(&[
        ("get_me", "Get me", "GET", "/me"),
        (
            "list_loans",
            "List open loans",
            "GET",
            "/branches/{id}/loans",
        ),
        (
            "get_loan",
            "Get an open loan",
            "GET",
            "/branches/{id}/loans/{loan}",
        ),
    ]);
    assert_first(&tools, "show my loans", "list_loans");
}

#[test]
fn a_request_about_something_else_finds_nothing() {
    let index = Index::new(&library());
    for request in ["", "the", "zebra", "\u{1f980} é 図書"] {
        assert_eq!(index.search(request), [0; 0], "{request}");
    }
}

#[test]
fn names_split_in_every_case_style() {
    let found: Vec<_> = words::split("getAPIKey user's_URLs/OAuth 図書").collect();
    assert_eq!(
        found,
        ["get", "api", "key", "user", "urls", "oauth", "図", "書"]
    );
}

#[test]
fn forms_of_a_word_meet() {
    for (one, other) in [
        ("starred", "stars"),
        ("policies", "policy"),
        ("merging", "merge"),
        ("statuses", "status"),
    ] {
        assert_eq!(stem(one), stem(other));
    }
    assert!(are_kin(&stem("deploy"), &stem("deployments")));
    assert!(!are_kin(&stem("comment"), &stem("commit")));
}
