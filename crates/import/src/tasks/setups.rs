//! Guesses at how a project is prepared for its tests. A guess is kept only if it proves the task.

use std::path::Path;

use pi_eval_process::Tree;
use toml::Table;

use super::folder::table;

/// Prints `name==version` for each package that `uv.lock` or `poetry.lock` holds to one version.
const PINS: &str = r#"awk -F'"' '/^name = /{p=$2} /^version = "/{v[p]=$2; n[p]++} /^source.*(editable|virtual)/{n[p]++} END{for(p in n) if(n[p]==1) print p"=="v[p]}'"#;

/// The keys to try, in order: the user's own `setup`, or else the machine as it is, and then what
/// the project's files suggest.
pub(super) fn attempts(given: Option<&str>, start: &Tree, test: &str) -> Vec<Table> {
    let with_setup = |line: &str| table([("setup", line.into())]);
    if let Some(line) = given {
        return vec![with_setup(line)];
    }
    let has = |name: &str| start.has(Path::new(name));
    let is_python = ["pyproject.toml", "setup.py", "requirements.txt"].into_iter().any(has);
    // Without it, the tests would import a copy that is installed on the machine.
    let own_code = (is_python && has("src"))
        .then(|| table([("env", table([("PYTHONPATH", "$PWD/src".into())]).into())]));
    let guess = match test.split_whitespace().next().unwrap_or_default() {
        "cargo" => Some(cargo(test)),
        "go" => Some("go mod download".to_owned()),
        "npm" | "npx" | "node" if has("package-lock.json") => Some("npm ci".to_owned()),
        "npm" | "npx" | "node" => Some("npm install".to_owned()),
        _ => is_python.then(|| pip(start, test)),
    };
    [own_code.unwrap_or_default()].into_iter().chain(guess.as_deref().map(with_setup)).collect()
}

/// What is built now is not built again for each reply. The tests themselves may not exist yet.
fn cargo(test: &str) -> String {
    let build = test
        .split(" -- ")
        .next()
        .filter(|it| it.starts_with("cargo test") && !it.contains(['&', ';', '|']));
    format!("cargo fetch{}", build.map(|it| format!("; {it} --no-run || true")).unwrap_or_default())
}

fn pip(start: &Tree, test: &str) -> String {
    const FOR_TESTS: [&str; 4] = ["test", "tests", "testing", "dev"];
    let project = start.text(Path::new("pyproject.toml")).unwrap_or_default();
    let project = toml::Value::from(project.parse::<Table>().unwrap_or_default());
    let (mut words, has) = (Vec::new(), |name: &str| start.has(Path::new(name)));
    if has("setup.py") || ["project", "build-system"].iter().any(|it| project.get(it).is_some()) {
        let extras = project.get("project").and_then(|it| it.get("optional-dependencies"));
        let extra = FOR_TESTS.iter().find(|name| extras.is_some_and(|it| it.get(name).is_some()));
        // pip only warns of an extra that a `setup.py` lacks.
        let extra = extra.copied().or(has("setup.py").then_some("test,tests,testing"));
        words.push(extra.map_or_else(|| "-e .".to_owned(), |extra| format!("-e '.[{extra}]'")));
    }
    let group =
        FOR_TESTS.iter().find_map(|name| project.get("dependency-groups")?.get(name)?.as_array());
    let in_group = group.into_iter().flatten().filter_map(toml::Value::as_str);
    words.extend(in_group.map(|package| format!("'{}'", package.replace('\'', "\""))));
    let lists = FOR_TESTS.iter().flat_map(|it| {
        [
            format!("requirements/{it}.txt"),
            format!("requirements-{it}.txt"),
            format!("{it}-requirements.txt"),
        ]
    });
    let lists = lists
        .filter(|list| has(list))
        .take(1)
        .chain(has("requirements.txt").then(|| "requirements.txt".to_owned()));
    words.extend(lists.map(|list| format!("-r {list}")));
    words.extend((test.contains("pytest") || words.is_empty()).then(|| "pytest".to_owned()));
    match ["uv.lock", "poetry.lock"].into_iter().find(|lock| has(lock)) {
        Some(lock) => {
            format!("{PINS} {lock} > $TMPDIR/pins\npip install -c $TMPDIR/pins {}", words.join(" "))
        }
        None => format!("pip install {}", words.join(" ")),
    }
}
