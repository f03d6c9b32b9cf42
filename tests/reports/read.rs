//! Reads each format back with a parser that is not ours.

use std::collections::HashMap;

use serde_json::Value;

pub fn csv_rows(text: &str) -> Vec<HashMap<String, String>> {
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

pub fn jsonl_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Each case's name and how it ended, once the counts in the headings are seen to agree.
pub fn junit_cases(text: &str) -> Vec<(String, String)> {
    let document = roxmltree::Document::parse(text).unwrap();
    for suite in document.descendants().filter(|node| node.has_attribute("tests")) {
        for (attribute, tag) in
            [("tests", "testcase"), ("failures", "failure"), ("errors", "error")]
        {
            let count = suite.descendants().filter(|node| node.has_tag_name(tag)).count();
            assert_eq!(suite.attribute(attribute), Some(&*count.to_string()), "{attribute}");
        }
    }
    let cases = document.descendants().filter(|node| node.has_tag_name("testcase"));
    let case = |case: roxmltree::Node| {
        let tag = case.first_element_child().map(|child| child.tag_name().name());
        let end = tag.filter(|tag| *tag != "system-out").unwrap_or("pass");
        (case.attribute("name").unwrap().to_owned(), end.to_owned())
    };
    cases.map(case).collect()
}

/// The names of the cases that ended so.
pub fn junit_names(text: &str, end: &str) -> Vec<String> {
    junit_cases(text).into_iter().filter(|case| case.1 == end).map(|case| case.0).collect()
}

/// The tasks in an HTML report: id, category, key, prompt, groups, attempts.
pub fn html_tasks(html: &str) -> Vec<Value> {
    let data = html.split_once(r#"type="application/json">"#).unwrap().1;
    let mut data: Value = serde_json::from_str(data.split_once("</script>").unwrap().0).unwrap();
    serde_json::from_value(data["tasks"].take()).unwrap()
}
