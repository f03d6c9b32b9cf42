//! A skill's `evals.json`, or its list of queries that should and should not trigger it, as a suite.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use pi_eval_core::file::read_text;
use pi_eval_core::text::clip;
use pi_eval_core::{Error, pattern};
use regex::Regex;
use serde_json::{Map, Value, json};

use super::{Made, Making, SEE_THE_MANUAL, Skipped, cannot_write, nothing_made};
use crate::config::proof_of;
use crate::json::items;

const NEEDS_A_JUDGE: &str = "it needs a judge";
const KNOWN: &str = "id name eval_name prompt query should_trigger files assertions expectations \
    expected_behavior expected_output description";

// The one kind of sentence that a program can check as it is written.
pattern!(QUOTATION: Regex = r#"(?i)^(?:the )?(?:(?:output|response|reply|answer) )?(?:must |should |does )?(?<not>not |never |doesn't )?(?:contain|include|mention)s? (?:the (?:word|string|text|phrase) )?(?:"(?<a>[^"]+)"|'(?<b>[^']+)'|`(?<c>[^`]+)`)\.?$"#);

struct Reader<'a> {
    /// The skill's folder and the file's, either of which its paths may start from.
    folders: [&'a Path; 2],
    skill: Option<String>,
    skipped: Vec<Skipped>,
}

pub(super) fn convert(path: &Path, records: &[Value], making: Making) -> Result<Made, Error> {
    let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let own = real.parent().unwrap_or(&real);
    let skill_folder = own.ancestors().take(2).find(|it| it.join("SKILL.md").exists());
    let named = records[0]["skill_name"]
        .as_str()
        .map(|it| it.trim().to_owned())
        .filter(|it| !it.is_empty());
    let skill = named.or_else(|| name_in(skill_folder?));
    let folders = [skill_folder.or(own.parent()).unwrap_or(own), own];
    let mut reader = Reader { folders, skill, skipped: Vec::new() };
    let evals = records[0].get("evals").map_or(records, items);
    // Prompts that only a judge could grade still test the trigger, but not beside tasks that compare.
    let compares = evals.iter().any(|eval| assertions(eval).any(|it| grader(it).is_some()));
    let tasks = (1..).zip(evals).filter_map(|(number, eval)| reader.task(number, eval, compares));
    let tasks = Vec::from_iter(tasks);
    if tasks.is_empty() {
        return Err(nothing_made("eval", &reader.skipped, SEE_THE_MANUAL));
    }
    if !compares && evals.iter().any(|eval| !eval["should_trigger"].is_boolean()) {
        reader.skip("every answer".to_owned(), "the tasks check only that the skill fires");
    }
    let out = making.out.unwrap_or(Path::new("suite.toml"));
    let suite = json!({"tasks": tasks});
    let text = match out.extension() {
        Some(it) if it == "json" => format!("{suite:#}\n"),
        Some(it) if it == "toml" => {
            toml::to_string(&suite).map_err(|error| cannot_write(out, error))?
        }
        _ => return Err(cannot_write(out, "its name must end in .toml or .json")),
    };
    File::create_new(out)
        .and_then(|mut it| it.write_all(text.as_bytes()))
        .map_err(|error| cannot_write(out, error))?;
    let tasks = tasks.iter().map(|task| spelled(&task["id"])).collect();
    Ok(Made {
        file: out.display().to_string(),
        source: "eval",
        read: evals.len(),
        tasks,
        skipped: reader.skipped,
    })
}

fn name_in(skill: &Path) -> Option<String> {
    let text = read_text(&skill.join("SKILL.md")).ok()?;
    let name = text.lines().find_map(|line| line.strip_prefix("name:"));
    Some(name.or(skill.file_name()?.to_str())?.trim().trim_matches(['"', '\'']).to_owned())
}

impl Reader<'_> {
    fn skip(&mut self, what: String, why: &str) {
        self.skipped.push(Skipped { what, why: why.to_owned() });
    }

    fn task(&mut self, number: usize, eval: &Value, compares: bool) -> Option<Map<String, Value>> {
        let id = format!("eval-{}", eval.get("id").map_or_else(|| number.to_string(), spelled));
        let prompt = self.prompt(eval).map_err(|why| self.skip(id.clone(), &why)).ok()?;
        let fields = eval.as_object().into_iter().flat_map(Map::keys);
        for field in fields.filter(|field| !KNOWN.split_whitespace().any(|it| it == *field)) {
            self.skip(format!("{id}, `{field}`"), "this field is not known");
        }
        let mut graders = Vec::new();
        for assertion in assertions(eval) {
            let said = ["text", "description", "name"].iter().find_map(|key| assertion.get(key));
            match grader(assertion) {
                Some(grader) => graders.push(grader),
                None => self.skip(
                    format!("{id}, \"{}\"", clip(&spelled(said.unwrap_or(assertion)), 70)),
                    NEEDS_A_JUDGE,
                ),
            }
        }
        if eval["expected_output"].is_string() {
            self.skip(format!("{id}, `expected_output`"), NEEDS_A_JUDGE);
        }
        let mut task = match &graders[..] {
            [] => Map::new(),
            [one] => proof_of(one),
            all => proof_of(&json!({"grader": "all", "graders": all})),
        };
        match (eval["should_trigger"].as_bool().or((!compares).then_some(true)), &self.skill) {
            (Some(fires), Some(skill)) => {
                task.insert(
                    if fires { "must_use" } else { "must_not_use" }.to_owned(),
                    json!([skill]),
                );
            }
            (Some(_), None) => self
                .skip(format!("{id}, its trigger"), "no `skill_name` or SKILL.md names the skill"),
            (None, _) => {}
        }
        if task.is_empty() {
            self.skip(id, "nothing in it can be checked");
            return None;
        }
        task.extend([("id".to_owned(), id.into()), ("prompt".to_owned(), prompt.into())]);
        Some(task)
    }

    /// The prompt, with the text of its files after it.
    fn prompt(&self, eval: &Value) -> Result<String, String> {
        let said =
            eval["prompt"].as_str().or(eval["query"].as_str()).filter(|it| !it.trim().is_empty());
        let mut prompt = said.ok_or("it has no prompt")?.to_owned();
        for name in items(&eval["files"]).iter().map(spelled) {
            let real =
                self.folders.iter().find_map(|folder| folder.join(&name).canonicalize().ok());
            let text = real
                .filter(|it| it.starts_with(self.folders[0]))
                .and_then(|it| read_text(&it).ok());
            let text = text.filter(|it| !it.contains('\0'));
            let text = text.ok_or_else(|| {
                format!(
                    "{} is no text file of the skill's; write a workspace task",
                    clip(&name, 60)
                )
            })?;
            prompt += &format!("\n\n<file name=\"{name}\">\n{}\n</file>", text.trim_end());
        }
        Ok(prompt)
    }
}

fn assertions(eval: &Value) -> impl Iterator<Item = &Value> {
    ["assertions", "expectations", "expected_behavior"]
        .into_iter()
        .flat_map(|key| items(&eval[key]))
}

/// The grader that checks an assertion, if a program can.
fn grader(assertion: &Value) -> Option<Value> {
    let given = ["value", "pattern", "expected"].iter().find_map(|key| assertion[key].as_str());
    let (kind, value) = match assertion["type"].as_str().zip(given) {
        Some((kind, value)) => (kind.replace('-', "_"), value.to_owned()),
        None => {
            let found =
                QUOTATION.captures(assertion.as_str().or(assertion["text"].as_str())?.trim())?;
            let quoted = ["a", "b", "c"].iter().find_map(|name| found.name(name))?;
            (
                if found.name("not").is_some() { "not_contains" } else { "contains" }.to_owned(),
                quoted.as_str().to_owned(),
            )
        }
    };
    let wanted = match kind.trim_start_matches("not_") {
        "contains" if assertion["case_sensitive"] == true => {
            json!({"grader": "regex", "pattern": format!("(?-i){}", regex::escape(&value))})
        }
        "contains" | "icontains" => json!({"grader": "contains", "needles": [value]}),
        "regex" | "matches" => json!({"grader": "regex", "pattern": value}),
        "equals" => json!({"grader": "exact_cs", "expected": value}),
        _ => return None,
    };
    let grader = if kind.starts_with("not_") {
        json!({"grader": "not", "graders": [wanted]})
    } else {
        wanted
    };
    (!proof_of(&grader).is_empty()).then_some(grader)
}

fn spelled(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
