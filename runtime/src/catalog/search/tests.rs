use super::Index;
use super::words::{are_kin, stem, words};
use crate::contract::{Operation, Tool};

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
    let tool = |(name, description, method, path)| {
        let tool = Tool::new(name, description).request(Operation::new(method, path));
        Tool {
            read_only: method == "GET",
            ..tool
        }
    };
    rows.map(tool).into()
}

#[test]
fn everyday_requests_find_their_tool_first() {
    let tools = library();
    let index = Index::new(&tools);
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
        let first = index.search(request).first().map(|&at| &*tools[at].name);
        assert_eq!(first, Some(name), "{request}");
    }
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
    let found: Vec<_> = words("getAPIKey user's_URLs/OAuth 図書").collect();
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
