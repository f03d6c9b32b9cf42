//! Which items of a spec become steps.

use crate::site::Site;
use crate::support::Ran;

const DRAFTED: &str = "Drafted";
const SPEC: &str = "# Export\n\nPeople want their data.\n\n## Steps\n\n1. Write CSV\n2. Add a flag\n\n\
    ## Out of scope\n\n- PDF\n\n## Risks\n\n- [ ] Large files\n";

fn plan(site: &Site, file: &str, spec: &str) -> Ran {
    site.replies("draft", &[&format!("- [ ] {DRAFTED}")]).write(file, spec);
    site.run(&["plan", file, "--reviewer", "../reviewer.toml"]).exits(0)
}

fn steps(site: &Site) -> String {
    let status = site.status("planned", 4);
    let items = status["plan"]["items"].as_array().unwrap().iter();
    let step = |item: &serde_json::Value| {
        format!(
            "{}{}",
            if item["done"] == true { "done: " } else { "" },
            item["text"].as_str().unwrap()
        )
    };
    Vec::from_iter(items.map(step)).join(" | ")
}

#[track_caller]
fn assert_steps(cases: &[(&str, &str)]) {
    let wrong = cases.iter().filter_map(|(spec, expected)| {
        let site = Site::new();
        plan(&site, "spec.md", spec);
        Some((spec, steps(&site))).filter(|(_, steps)| steps != expected)
    });
    assert_eq!(Vec::from_iter(wrong), []);
}

#[test]
fn only_the_steps_are_steps_however_they_are_headed() {
    let specs = [
        SPEC,
        "- A\n- B\n- Out of scope: PDF\n- **Risk:** size\n- Open questions\n  - Which?\n- ~~XML~~",
        "# Export\n- A\n- B\n\n# Non-goals\n- PDF\n\n# References\n- [RFC](rfc.md)",
        "Export\n======\n\nBackground\n---\n* Slow\n\nTasks\n-----\n* A\n* B\n\nRisks & mitigations\n---\n* Size",
        "**Steps**\n1. A\n2. B\n\n**Acceptance criteria:**\n- [ ] It works\n\n__Alternatives considered__\n- XML",
        "Export data.\nTo do:\n  - A\n  - B\nOut of scope:\n  - PDF\nOpen questions\n- When?",
        "## 1. Context\n- Slow\n## 2. Implementation plan (v1)\nIn order:\n- A\n- B\n## 3. Stakeholders\n- Sales",
        "# T\n### Plan\n- A\n- B\n#### Notes\n- Small\n### 🚫 Won't do\n#### Tasks\n- [ ] PDF",
        "# 내보내기\n## 배경\n- 느림\n## 구현 단계\n1. A\n2. B\n## 범위 밖\n- PDF\n## 위험 요소 및 대응\n- 크기",
        "할 일:\n- A\n- B\n- 제외: PDF\n\n**완료 기준**\n- [ ] 동작한다",
        "---\ntags:\n- x\n---\n<!--\n- [ ] hint\n-->\n1. A\n\n~~~\n## Risks\n- code\n~~~\n\nThen:\n\n2. B\n\n* * *",
        "# T\n## Back end\n- [ ] A\n## Front end\n- [ ] B\n## Definition of done\n- [ ] Shipped",
        "# T\n- A\n- B\n## Out of scope: other formats\n- PDF",
        "- Owner: me\n## Steps\n- [ ] A\n- B",
        "# T\nPeople ask.\n## User stories\n- As a user\n## Requirements\n1. A\n2. B\n## Out of scope\n- PDF",
        "## Export\n- A\n- B\n## Risks\n- Size",
        "# T\n1. A\n2. B\n## Test plan\n- [ ] It opens",
        "## Steps\n1. A\n2. B\n## What we're not doing\n1. PDF",
        "## Tasks\n- [ ] A\n- [ ] B\n### Stretch goals\n- [ ] PDF",
        "## Phase 1\n- [ ] A\n### Exit criteria\n- [ ] It works\n## Phase 2\n**Tasks:**\n- [ ] B",
        "- [ ] A\n- [ ] B\n\n<details><summary>Out of scope</summary>\n\n- [ ] PDF\n\n</details>",
        "It crashes.\n\nSteps to reproduce:\n1. Open it\n\nTo do:\n- A\n- B",
        "■ 재현 방법\n1. 연다\n\n■ 작업 내용\n- A\n- B\n\n■ 이번에 하지 않는 것\n- PDF",
        "# Risks\n\nDo these things:\n\n- A\n- B\n\nOut of scope: PDF",
    ];
    let expected = |spec| if spec == SPEC { "Write CSV | Add a flag" } else { "A | B" };
    assert_steps(&specs.map(|spec| (spec, expected(spec))));
}

#[test]
fn a_plain_list_is_taken_as_it_stands() {
    assert_steps(&[
        ("- A\n  - one\n  - two\n- B", "A\n- one\n- two | B"),
        ("1. A\n- B\n2. C", "A | B | C"),
        ("- [x] A\n- [ ] B", "done: A | B"),
        (
            "Goal: export.\n\n- Docs: say how\n- Risk scores\n- References",
            "Docs: say how | Risk scores | References",
        ),
        ("- Remove what is not needed\n- B", "Remove what is not needed | B"),
        ("We do not have it yet. Do the following:\n- A\n- B", "A | B"),
        ("---\n- A\n#12 is related\n- B", "A | B"),
        ("# T\n## CSV\n- A\n- B", "A | B"),
        ("Server:\n- [ ] A\n\nClient:\n- [ ] B", "A | B"),
        ("- Phase\n  - [ ] A\n  - [ ] B", "A | B"),
    ]);
}

#[test]
fn the_reviewer_drafts_the_steps_when_the_structure_does_not_tell() {
    let specs = [
        "# T\n## Étapes\n- A\n## Hors périmètre\n- PDF",
        "# T\nWrite CSV.\n## Out of scope\n- PDF",
        "# T\n- Owner: me\n## Step 1: CSV\nWrite it.",
        "# T\n## Steps\n### CSV\n- Quotes\n### Flag\n- Short",
        "1. A\n2. B\n\n- Size",
        "- A\n\nWe leave these for others:\n- PDF",
        "Write CSV. We will not do the following.\n- PDF",
        "- A\n- Notes: short",
        "- A\n- PDF is out of scope",
        "## Steps\n- A\n## Before launch\n- [ ] Tell sales",
        "- [ ] A\n\n## Things to avoid\n- [ ] PDF",
        // Work would be lost.
        "## Tasks\n1. A\n2. B\n## Checklist\n- [ ] Tests pass",
        "# T\n1. A\n2. B\n## Before merging\n- [ ] Tell sales",
        "# T\n## Step 1: A\nDo it.\n## Sign-off\n- [ ] Tests pass",
        "## Steps\n### Server\n- [ ] A\n### Client\n- B",
        "## Steps\n- A\n## Steps for the client\n- B",
        "## Implementation\n- A\n## Documentation\n- B",
        "# T\n## Code\n- [ ] A\n## Dependencies\n- [ ] B",
        "- A\n- Background: move the job to a queue",
        "## Tasks\n1. A\n   - [ ] It works\n2. B",
        // What is no work would be planned.
        "# T\n- [ ] A\n## Some day\n- [ ] PDF",
        "- A\nWishes\n- PDF",
        "- [ ] A\n- [ ] ~~PDF~~ was dropped",
        "- Phase\n  - [ ] A\n  - Risks\n    - [ ] Size",
        "## Summary\nWrite CSV.\n## Teams\n- Sales",
        "- Feature: export\n- Start date: May\n\n# Summary\nWrite CSV.",
        "## What\nWrite CSV.\n## Type of change\n- [x] Feature\n- [ ] Fix",
        "Fix the crash.\n\nTo reproduce:\n1. Open it",
        "### Checklist\n- [x] I have searched the issues\n### Description\nWrite CSV.",
    ];
    assert_steps(&specs.map(|spec| (spec, DRAFTED)));
}

#[test]
fn what_is_left_out_is_named_and_binds_the_author_and_the_reviewer() {
    let site = Site::new();
    plan(&site, "spec.md", SPEC).says("Out of scope: \"PDF\"").says("Risks: \"Large files\"");
    site.run(&["run", "--agent", "cat >>../heard; echo 1 >>work"]).exits(0);
    assert_eq!(site.sh("git log --format=%s main.."), "Add a flag\nWrite CSV\n");
    for told in [site.0.read("heard"), site.prompt("plan-1"), site.prompt("review-2")] {
        assert!(
            told.contains("## Out of scope\n\n- PDF\n\n## Risks\n\n- [ ] Large files"),
            "{told}"
        );
    }

    let (site, unclear) = (Site::new(), "# T\n## Étapes\n- A\n## Hors périmètre\n- PDF");
    plan(&site, "spec.md", unclear).says("the reviewer drafted these");
    site.run(&["run"]).exits(0).says(unclear);

    // The reviewer may draft its steps from these.
    let said = plan(&Site::new(), "spec.md", "## Goals\n- CSV\n## Non-goals\n- PDF");
    assert!(!said.says("Non-goals: \"PDF\"").stdout.contains("CSV"));
}

#[test]
fn a_spec_that_is_its_own_checklist_loses_no_line_and_can_be_planned_again() {
    let site = Site::new();
    plan(&site, "plans/export.md", SPEC);
    site.run(&["run"]).exits(0).says("Item 1 of 2");
    site.write("csv.py", "1\n").stop().blocks("Item 2 of 2");
    let text = site.0.read("repo/plans/export.md");
    assert!(text.starts_with(&SPEC.replace("[ ] ", "")), "{text}");
    site.run(&["cancel"]).exits(0);
    plan(&site, "plans/export.md", &text);
    assert_eq!(steps(&site), "done: Write CSV | Add a flag");
}

#[test]
fn drafted_steps_take_no_line_from_a_spec_that_is_its_own_checklist() {
    let (site, spec) = (Site::new(), "# T\n## Phase 1\n- CSV\n## Sign-off\n- [ ] Tell sales\n");
    plan(&site, "plans/export.md", spec);
    let text = site.0.read("repo/plans/export.md");
    assert!(text.starts_with(&spec.replace("[ ] ", "")), "{text}");
    site.run(&["cancel"]).exits(0);
    plan(&site, "plans/export.md", &format!("{text}- [ ] More\n"));
    assert_eq!(steps(&site), "Drafted | More");
}

#[test]
fn a_section_of_prose_beside_the_steps_is_named() {
    let spec = format!("{SPEC}\n## Database migration\n\nAdd a table.\n");
    plan(&Site::new(), "spec.md", &spec).says("Database migration: prose");
}
