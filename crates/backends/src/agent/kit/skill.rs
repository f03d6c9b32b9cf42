//! Finds the skills at a path.

use std::path::{Path, PathBuf};
use std::{fs, io};

use pi_eval_core::evidence::Check;
use pi_eval_core::file::read_text;
use walkdir::WalkDir;

use super::walk::{FILE, files_below};
use super::{Answers, file_name, split_front_matter};

const REMEDY: &str = "start SKILL.md with front matter: a line `---`, `name: ...`, \
    `description: ...`, and `---` again";

#[derive(Debug, Clone)]
pub(crate) struct Skill {
    pub name: String,
    /// Its folder, or its only file.
    pub path: PathBuf,
    /// Whether only a person can invoke it.
    pub is_manual: bool,
}

impl Skill {
    /// Whether the front matter is sound is for the CLI to say: they differ in what they take.
    pub(super) fn read(file: &Path) -> Result<Self, &'static str> {
        let text = read_text(file).map_err(|_| "cannot be read as text")?;
        let front = split_front_matter(&text).0.ok_or("has no front matter")?;
        let field = |name: &str| {
            let value =
                front.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))?;
            Some(value.split(" #").next()?.trim().trim_matches(['"', '\'']))
        };
        field("description").ok_or("has no `description`")?;
        let path = file.parent().filter(|_| file.ends_with(FILE)).unwrap_or(file);
        let own_name = path.file_stem().unwrap_or_default().to_string_lossy();
        Ok(Self {
            name: field("name").filter(|name| !name.is_empty()).unwrap_or(&own_name).to_owned(),
            path: path.to_owned(),
            is_manual: field("disable-model-invocation") == Some("true"),
        })
    }

    /// Returns the folder of the copy.
    pub fn copy_into(&self, skills: &Path, answers: &Answers) -> io::Result<PathBuf> {
        let folder = skills.join(file_name(&self.name));
        if self.path.is_dir() {
            answers.copy_the_rest(&self.path, &folder)?;
        } else {
            fs::create_dir_all(&folder)?;
            fs::copy(&self.path, folder.join(FILE))?;
        }
        Ok(folder)
    }

    /// Its names: a CLI may go by that of its folder.
    pub fn names(&self) -> [String; 3] {
        let folder = self.path.file_name().unwrap_or_default().to_string_lossy();
        [self.name.clone(), file_name(&self.name), folder.into_owned()]
    }

    /// Whether this text, such as a shell command, names the skill's file.
    pub fn is_named_in(&self, text: &str) -> bool {
        let [_, copied, own] = self.names();
        let has_part = |name: &str| {
            let is_letter = |letter: char| letter.is_alphanumeric() || "-_.".contains(letter);
            let part = format!("/{name}");
            text.match_indices(&part).any(|(at, _)| !text[at + part.len()..].starts_with(is_letter))
        };
        let in_folder = text.contains(FILE) && (has_part(&own) || has_part(&copied));
        in_folder || own.ends_with(".md") && has_part(&own)
    }
}

/// The skills that a config means by `written`, which is at `path`.
pub(super) fn find(written: &Path, path: &Path) -> Result<Vec<Skill>, Check> {
    let fault = |found: String, remedy| Check::mismatch("skills", written.display(), found, remedy);
    let mut files = if path.is_dir() { files_below(path) } else { vec![path.to_owned()] };
    if !path.join(FILE).exists() {
        // Beside skills in folders there may be some that are one file each.
        let loose = WalkDir::new(path).min_depth(1).max_depth(1).sort_by_file_name().into_iter();
        let is_skill = |file: &PathBuf| {
            file.extension().is_some_and(|it| it == "md") && Skill::read(file).is_ok()
        };
        files.extend(loose.flatten().map(walkdir::DirEntry::into_path).filter(is_skill));
    }
    if files.is_empty() {
        return Err(fault(format!("the folder holds no {FILE}"), "name a skill's folder or file"));
    }
    let read = |file: &PathBuf| {
        let shown = file.strip_prefix(path.parent().unwrap_or(path)).unwrap_or(file).display();
        match Skill::read(file) {
            Ok(Skill { is_manual: true, .. }) => Err(fault(
                format!("{shown} is hidden from the model"),
                "remove `disable-model-invocation` from it",
            )),
            read => read.map_err(|why| fault(format!("{shown} {why}"), REMEDY)),
        }
    };
    files.iter().map(read).collect()
}

pub(super) fn named_twice(skills: &[Skill]) -> Option<Check> {
    let is_repeat = |(at, skill): &(usize, &Skill)| {
        skills[..*at].iter().any(|it| file_name(&it.name) == file_name(&skill.name))
    };
    let (_, skill) = skills.iter().enumerate().find(is_repeat)?;
    let found = "two skills have this name, and only one would load";
    Some(Check::mismatch("skills", &skill.name, found, "rename one, or leave it out"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_its_own_file_counts_as_opening_a_skill() {
        let skill = Skill { name: "sums".into(), path: "/p/my-sums".into(), is_manual: false };
        for text in ["cat /p/my-sums/SKILL.md", "cd /home/skills/sums && cat SKILL.md"] {
            assert!(skill.is_named_in(text), "{text}");
        }
        for text in ["cat /skills/sums-2/SKILL.md", "ls /p/my-sums", "echo sums SKILL.md"] {
            assert!(!skill.is_named_in(text), "{text}");
        }
    }
}
