//! The schemas and the table of keys, which follow from the back ends' types.

use std::collections::BTreeMap;

use pi_eval::runner::config::{Project, Settings};
use pi_eval_config::{identity, keys_by_backend};

fn is_current(file: &str, current: &str) {
    let path = format!("{}/{file}", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(&path, current).unwrap();
    }
    assert!(
        std::fs::read_to_string(&path).unwrap() == current,
        "{path} is stale: run with UPDATE_GENERATED=1"
    );
}

#[test]
fn the_config_schemas_are_current() {
    for (name, schema) in [("config", Settings::schema()), ("project", Project::schema())] {
        is_current(&format!("schemas/{name}.schema.json"), &format!("{schema:#}\n"));
    }
}

#[test]
fn the_table_of_keys_is_current() {
    const HEADING: &str = "| Key | Back ends | Shapes replies | Meaning |\n|---|---|---|---|\n";
    let (schema, backends) = (Settings::schema(), keys_by_backend::<Settings>());
    let mut takers = BTreeMap::<_, Vec<&str>>::new();
    for (backend, keys) in &backends {
        keys.iter().for_each(|key| takers.entry(key).or_default().push(backend));
    }
    let row = |(key, takers): (&&String, &Vec<&str>)| {
        let types = schema["$defs"]
            .as_object()?
            .iter()
            .filter(|(name, _)| name.ends_with("Settings") && *name != "ReviewSettings");
        let field = types.into_iter().find_map(|(_, it)| it["properties"].get(key))?;
        let others = backends.iter().map(|(name, _)| &**name).filter(|it| !takers.contains(it));
        let takers = match Vec::from_iter(others) {
            others if others.len() <= 3 => format!("all but {}", others.join(", ")),
            _ => takers.join(", "),
        };
        let takers = takers
            .replace("openai, openai-responses, anthropic, gemini", "APIs")
            .replace("pi, claude-code, codex, gemini-cli", "agent CLIs");
        let shapes = if field[identity::MARK] == "none" { "no" } else { "yes" };
        let meaning = field["description"].as_str()?.replace('\n', " ");
        Some(format!("| `{key}` | {takers} | {shapes} | {} |\n", meaning.trim_end_matches('.')))
    };
    let page = include_str!("../../docs/configs.md");
    let (before, rest) = page.split_once(HEADING).unwrap();
    let rows = String::from_iter(takers.iter().filter_map(row));
    is_current(
        "docs/configs.md",
        &format!("{before}{HEADING}{rows}\n{}", rest.split_once("\n\n").unwrap().1),
    );
}
