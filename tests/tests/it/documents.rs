//! Keeps the generated documents true. `UPDATE_EXPECT=1 make test` writes them again.

use deploywatch_tests::bed::root;
use expect_test::expect_file;

#[test]
fn the_table_of_statuses_is_the_codes() {
    let mut page = String::from(
        "# Statuses\n\nWhat each status means, taken alone. [Verdicts](verdicts.md) says how other evidence can overrule it.\n\
         A status that is not listed is `in_progress`, with a warning. A test writes this page from the code's own tables.\n",
    );
    for vocabulary in deploywatch_core::kinds::vocabularies() {
        page += &format!("\n## {}\n\n{}\n\n| Status | State |\n|---|---|\n", vocabulary.title, vocabulary.note);
        page.extend(vocabulary.statuses.iter().map(|status| format!("| `{}` | `{}` |\n", status.name, status.state)));
    }
    expect_file![root().join("docs/statuses.md")].assert_eq(&page);
}

#[test]
fn the_reports_schema_is_its_types_and_real_reports_meet_it() {
    let generator = schemars::generate::SchemaSettings::draft2020_12().for_serialize().into_generator();
    let schema = generator.into_root_schema_for::<deploywatch_core::Report>().to_value();
    expect_file![root().join("docs/report.schema.json")].assert_eq(&format!("{schema:#}\n"));

    let validator = jsonschema::validator_for(&schema).unwrap();
    let (simulator, shell) = crate::cli::simulated();
    for kind in deploywatch_core::Kind::ALL {
        let deploy = crate::cli::ended(&simulator, deploywatch_tests::world::Deploy::of(kind, "app").failing(2));
        let ran = shell.deploywatch(&format!("status {kind} {} --json", deploy.resource.name));
        let mut report = ran.json(deploy.exit().code().into());
        validator.validate(&report).unwrap();
        report["state"] = "fine".into();
        assert!(!validator.is_valid(&report));
    }
}

/// A block that follows `<!-- PATH -->` is that file, which some other test runs.
#[test]
fn the_examples_in_the_docs_are_the_tested_files() {
    let mut examples = 0;
    for page in std::fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path()) {
        let text = std::fs::read_to_string(&page).unwrap();
        let mut parts = text.split("<!-- ");
        let mut wanted = parts.next().unwrap().to_owned();
        for part in parts {
            let (path, block) = part.split_once(" -->\n```").unwrap();
            let (language, rest) = (block.lines().next().unwrap(), block.split_once("\n```").unwrap().1);
            wanted += &format!(
                "<!-- {path} -->\n```{language}\n{}```{rest}",
                std::fs::read_to_string(root().join(path)).unwrap()
            );
            examples += 1;
        }
        expect_file![page].assert_eq(&wanted);
    }
    assert!(examples >= 5);
}

/// The anchors that GitHub gives to a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.chars().filter(|letter| letter.is_alphanumeric() || "-_".contains(*letter)).collect()
    };
    page.lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading_that_exist() {
    let pages = std::fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut links = 0;
    for page in pages.chain([root().join("README.md")]) {
        let text = std::fs::read_to_string(&page).unwrap();
        for link in text.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_anchor = || anchors(&std::fs::read_to_string(&target).unwrap()).contains(&anchor.to_owned());
            assert!(target.exists() && (anchor.is_empty() || has_anchor()), "{} links to {link}", page.display());
            links += 1;
        }
    }
    assert!(links > 50);
}
