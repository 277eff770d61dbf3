//! The links of the manual.

use std::path::PathBuf;

use deploywatch_simulation::root;

pub fn pages() -> Vec<PathBuf> {
    let folders = ["", "docs", "docs/guides", "docs/concepts", "docs/reference", "docs/contributing"];
    let files = folders.iter().flat_map(|folder| std::fs::read_dir(root().join(folder)).unwrap());
    files.map(|file| file.unwrap().path()).filter(|path| path.extension().is_some_and(|end| end == "md")).collect()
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
    let mut links = 0;
    for page in pages() {
        let text = std::fs::read_to_string(&page).unwrap();
        for link in text.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_anchor = || anchors(&std::fs::read_to_string(&target).unwrap()).contains(&anchor.to_owned());
            assert!(target.exists() && (anchor.is_empty() || has_anchor()), "{} links to {link}", page.display());
            let is_for_users = !page.parent().unwrap().ends_with("contributing") && !page.ends_with("README.md");
            let is_for_contributors = file.contains("contributing/") || file.ends_with(".rs");
            assert!(!(is_for_users && is_for_contributors), "{} links to {link}", page.display());
            links += 1;
        }
    }
    assert!(links > 50);
}
