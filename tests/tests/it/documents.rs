//! Keeps the generated documents true. `UPDATE_EXPECT=1 make test` writes them again.

use deploywatch_core::status;
use deploywatch_tests::bed::root;
use expect_test::expect_file;

#[test]
fn the_table_of_statuses_is_the_codes() {
    let mut page = String::from(
        "# Statuses\n\nWhat each status means, taken alone. [Verdicts](verdicts.md) says how other evidence can overrule it.\n\
         A status that is not listed is `in_progress`, with a warning. A test writes this page from the code's own tables.\n",
    );
    for vocabulary in status::ALL {
        page += &format!("\n## {}\n\n{}\n\n| Status | State |\n|---|---|\n", vocabulary.title, vocabulary.note);
        page.extend(vocabulary.statuses.iter().map(|status| format!("| `{}` | `{}` |\n", status.name, status.state)));
    }
    expect_file![root().join("docs/statuses.md")].assert_eq(&page);
}
