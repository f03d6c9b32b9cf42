//! Harbor's tasks as workspace tasks, for those whose image is only files and Python packages.

mod dockerfile;
mod installs;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use pi_eval_core::file::read_text;
use pi_eval_core::{Diagnostic, Error};
use pi_eval_process::{Ending, Limits, PrivateFolder, Sandbox, Tree, View, WorkingCopy};
use regex::{Captures, Regex};
use toml::{Table, Value};
use walkdir::WalkDir;

use self::dockerfile::Image;
use super::folder::{self, Candidate, Draft, table};
use super::{Made, Making, Skipped};

const DEEPEST: usize = 4;
const SOLVING: Limits = Limits { time: Duration::from_secs(900), memory: 8192 };
const VERIFY: &str = include_str!("verify.sh");

struct Task<'a> {
    folder: PathBuf,
    setup: Option<&'a str>,
}

pub(super) fn convert(path: &Path, making: Making) -> Result<Made, Error> {
    let found = WalkDir::new(path).max_depth(DEEPEST).sort_by_file_name().into_iter().flatten();
    let found = found.filter(|entry| entry.file_name() == "task.toml");
    let folders =
        found.filter_map(|entry| Some(entry.path().canonicalize().ok()?.parent()?.to_owned()));
    let tasks = Vec::from_iter(folders.map(|folder| Task { folder, setup: making.setup }));
    if tasks.is_empty() {
        let message = format!("{} holds no task.toml and no evals.json", path.display());
        return Err(Error::usage(message, "name a folder of Harbor's tasks, or a skill's"));
    }
    folder::make(&tasks, making)
}

impl Task<'_> {
    fn text(&self, name: &str) -> Result<String, String> {
        read_text(&self.folder.join(name)).map_err(|_| format!("it has no {name} that can be read"))
    }

    /// Its `task.toml`, unless that asks for more than a folder.
    fn settings(&self) -> Result<Value, String> {
        let settings = self.text("task.toml")?.parse::<Table>();
        let settings =
            Value::from(settings.map_err(|error| format!("task.toml: {}", error.message()))?);
        let at = |table: &str, key: &str| settings.get(table)?.get(key);
        let mut verifiers = at("verifier", "env").and_then(Value::as_table).into_iter().flatten();
        let has = |name: &str| self.folder.join("environment").join(name).exists();
        Err(if let Some((name, _)) = verifiers.find(|(name, _)| name.contains("API_KEY")) {
            format!("it needs a judge: its verifier takes {name}")
        } else if let Some(image) = at("environment", "docker_image").filter(|_| !has("Dockerfile"))
        {
            format!("it needs the container image {image}")
        } else if has("docker-compose.yaml") || has("docker-compose.yml") {
            "it needs container images: it has a docker-compose file".to_owned()
        } else if at("environment", "mcp_servers")
            .and_then(Value::as_array)
            .is_some_and(|it| !it.is_empty())
        {
            "it needs MCP servers of its own".to_owned()
        } else if settings.get("steps").is_some() {
            "it has several steps".to_owned()
        } else {
            return Ok(settings);
        })
    }

    /// The diff that its solution makes.
    fn solve(&self, start: Tree, workdir: &str) -> std::io::Result<String> {
        let (copy, private) = (WorkingCopy::new(Arc::new(start))?, PrivateFolder::with(&[])?);
        let (solution, here) = (private.path().join("solution"), copy.path().to_string_lossy());
        Tree::read(&self.folder.join("solution"))?.write(&solution)?;
        move_paths_below(
            &solution,
            &[("/solution", &solution.to_string_lossy()), (workdir, &here)],
        )?;
        let (mut command, mut view) = (Command::new("bash"), View::system());
        command.arg(solution.join("solve.sh")).current_dir(copy.path()).envs(copy.variables());
        view.write(copy.path());
        copy.show_packages(&mut view);
        let sandbox = Sandbox::find().map_err(std::io::Error::other)?;
        let ran = sandbox.run(&command, view, private.path(), "", SOLVING)?;
        if ran.ending != Ending::Exited(0) {
            let said = ran.output.lines().next_back().unwrap_or_default();
            return Err(std::io::Error::other(format!("its solution fails: {said}")));
        }
        Ok(copy.diff()?.text.replace(&*here, "."))
    }
}

impl Candidate for Task<'_> {
    const NOUN: &'static str = "Harbor task";

    fn id(&self) -> String {
        self.folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    fn draft(&self, folder: &Path) -> Result<Draft, String> {
        let (settings, prompt) = (self.settings()?, self.text("instruction.md")?);
        self.text("solution/solve.sh").map_err(|why| format!("{why}, so nothing proves it"))?;
        let (start, tests) = (folder.join("start"), folder.join("oracle/.harbor/tests"));
        let environment = self.folder.join("environment");
        let image = Image::build(&self.text("environment/Dockerfile")?, &environment, &start);
        let Image { workdir, mut steps, mut env } =
            image.map_err(|why| format!("it needs its container image: {why}"))?;
        let mut left_out = unkept_limits(&settings);
        env.extend(variables(&settings, "environment", &mut left_out));
        // The verifier's own are kept from the agent.
        let assigned = |(name, value): (String, String)| {
            Some(format!("{} ", shlex::try_quote(&format!("{name}={value}")).ok()?))
        };
        let own = variables(&settings, "verifier", &mut left_out).into_iter().filter_map(assigned);
        let own = String::from_iter(own);
        let lead = if own.is_empty() { own } else { format!("env {own}") };
        let (script, packages) = installs::taken_out_of(&self.text("tests/test.sh")?);
        steps.extend((!packages.is_empty()).then(|| format!("pip install {}", packages.join(" "))));
        let setup = self.setup.map(str::to_owned).or((!steps.is_empty()).then(|| steps.join("\n")));

        let write = || {
            move_paths_below(&start, &[(&workdir, ".")])?;
            Tree::read(&self.folder.join("tests"))?.write(&tests)?;
            fs::remove_file(tests.join("test.sh"))
                .and_then(|()| fs::write(tests.join("test.sh"), script))?;
            let places =
                [("/tests", "@HARBOR@/tests"), ("/logs", "@HARBOR@/logs"), (&workdir, "@WORK@")];
            move_paths_below(&tests, &places)?;
            fs::write(tests.with_file_name("verify.sh"), VERIFY)?;
            let start = Tree::read(&start)?.with_setup(setup.clone(), env.clone());
            fs::write(folder.join("gold.patch"), self.solve(start, &workdir)?)
        };
        write().map_err(|why| format!("it needs its container image: {why}"))?;
        let mut keys = table([
            ("prompt", moved(prompt.trim(), &[(&workdir, ".")]).into()),
            ("workspace", "{id}/start".into()),
            ("command", format!("{lead}sh .harbor/verify.sh").into()),
        ]);
        let copied = [("verifier", "timeout_sec", "timeout"), ("metadata", "category", "category")];
        let copied = copied.map(|(part, theirs, ours)| {
            (ours, settings.get(part).and_then(|it| it.get(theirs)).cloned())
        });
        let own =
            [("setup", setup.map(Value::from)), ("env", (!env.is_empty()).then(|| env.into()))];
        keys.extend(
            copied.into_iter().chain(own).filter_map(|(key, value)| Some((key.to_owned(), value?))),
        );
        Ok(Draft { keys, attempts: vec![Table::new()], left_out })
    }

    fn explain(fault: &Diagnostic) -> String {
        match fault.code {
            "untouched" => "its verifier passes with no work done".to_owned(),
            _ => format!("it needs its container image: {}", fault.message),
        }
    }
}

/// The `env` of a part of `task.toml`, less those that take their values from the machine.
fn variables(settings: &Value, part: &str, left_out: &mut Vec<Skipped>) -> Vec<(String, String)> {
    let all = settings.get(part).and_then(|it| it.get("env")?.as_table()).into_iter().flatten();
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let (borrowed, own): (Vec<_>, _) =
        all.map(|(name, value)| (name.clone(), text(value))).partition(|it| it.1.contains("${"));
    left_out.extend(borrowed.iter().map(|(name, _)| Skipped {
        what: format!("`{part}.env.{name}`"),
        why: "it takes its value from the machine".to_owned(),
    }));
    own
}

/// The limits on its agent, which here are a config's to set.
fn unkept_limits(settings: &Value) -> Vec<Skipped> {
    let at = |part: &str, key: &str| settings.get(part)?.get(key);
    let is_offline = at("environment", "allow_internet").and_then(Value::as_bool) == Some(false);
    let limits = [
        (is_offline, "`allow_internet`", "the agent's sandbox has the network, to reach its model"),
        (at("agent", "timeout_sec").is_some(), "`agent.timeout_sec`", "a config's `timeout` holds"),
    ];
    let unkept = limits.into_iter().filter(|(is_set, ..)| *is_set);
    unkept.map(|(_, what, why)| Skipped { what: what.to_owned(), why: why.to_owned() }).collect()
}

/// `text`, with each of these folders of the container somewhere else.
fn moved(text: &str, places: &[(&str, &str)]) -> String {
    let folders = Vec::from_iter(places.iter().map(|(from, _)| regex::escape(from))).join("|");
    let Ok(path) = Regex::new(&format!(r"(^|[^\w./}})~*])({folders})([\w-]|\.\w)?")) else {
        return text.to_owned();
    };
    let replace = |found: &Captures| match places.iter().find(|(from, _)| *from == &found[2]) {
        Some((_, to)) if found.get(3).is_none() => format!("{}{to}", &found[1]),
        _ => found[0].to_owned(),
    };
    path.replace_all(text, replace).into_owned()
}

fn move_paths_below(folder: &Path, places: &[(&str, &str)]) -> std::io::Result<()> {
    for file in WalkDir::new(folder).into_iter().flatten().filter(|it| it.file_type().is_file()) {
        if let Some(text) = fs::read_to_string(file.path()).ok().filter(|it| !it.contains('\0')) {
            fs::write(file.path(), moved(&text, places))?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_whole_paths_are_moved() {
        let text = "/app/a '/app' /apple /app.py x/app $(pwd)/app cd /app.";
        assert_eq!(
            super::moved(text, &[("/app", "W")]),
            "W/a 'W' /apple /app.py x/app $(pwd)/app cd W."
        );
    }
}
