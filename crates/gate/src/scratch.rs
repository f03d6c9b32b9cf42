//! Scratch repositories, in which a commit or a push needs no approval.

use std::path::{Path, PathBuf};

use pi_eval_config::PROJECT_FILE;
use pi_eval_process::git::{Git, Repo};
use pi_eval_shell::real_path;

use crate::project::GatedProject;

/// Whether the repository whose top is `top`, or is about to be, has nothing to do with real work:
/// it is its own, lies in a throwaway place, and has no remote that leads anywhere else.
pub fn is_scratch(top: &Path, own: Option<&GatedProject>) -> bool {
    let real_remotes = || own.and_then(|own| remotes(&own.dir)).unwrap_or_default();
    // Git tries a path with and without this ending.
    let stem = |path: &Path| PathBuf::from(path.to_string_lossy().trim_end_matches(".git"));
    let is_apart = |path: &Path| {
        is_throwaway(path, own) && real_remotes().iter().all(|real| stem(real) != stem(path))
    };
    let entry = top.join(".git");
    let Ok(found) = entry.symlink_metadata() else { return is_apart(top) };
    let is_standalone = found.is_dir()
        && !entry.join("commondir").exists()
        && ["HEAD", "objects", "refs"]
            .iter()
            .all(|name| entry.join(name).symlink_metadata().is_ok_and(|part| !part.is_symlink()));
    is_standalone
        && is_apart(top)
        && remotes(top).is_some_and(|all| all.iter().all(|it| it.is_dir() && is_apart(it)))
}

/// In a temporary folder that no gate covers, or in a gated repository that tracks nothing there.
fn is_throwaway(top: &Path, own: Option<&GatedProject>) -> bool {
    if own.is_some_and(|own| own.dir.starts_with(top)) {
        return false;
    }
    let Some(project) = GatedProject::find(top) else {
        let temporary = [std::env::temp_dir(), "/tmp".into(), "/var/tmp".into()];
        return temporary.iter().any(|folder| top.starts_with(real_path(folder)));
    };
    let outer = top.parent().and_then(Repo::find);
    let Some(outer) = outer.filter(|it| project.dir.starts_with(&it.common_dir)) else {
        return false;
    };
    let tracked = Git::new(&outer.root).args(["--literal-pathspecs", "ls-files", "--"]).args([top]);
    !top.join(PROJECT_FILE).exists()
        && !top.starts_with(&outer.common_dir)
        && tracked.bytes().is_ok_and(|files| files.is_empty())
}

/// Where the remotes of the repository that holds `folder` lead, each taken as a path.
fn remotes(folder: &Path) -> Option<Vec<PathBuf>> {
    let top = Repo::find(folder)?.root;
    let listed = Git::new(&top).args(["config", "--list"]).text().ok()?;
    let settings = listed.lines().filter_map(|line| line.split_once('='));
    // `git push -u URL` leaves a URL where a remote's name would be.
    let urls = settings.filter(|(key, value)| {
        key.starts_with("remote.") && key.ends_with("url")
            || (key.ends_with("remote") || key.ends_with("pushdefault"))
                && value.contains(['/', ':'])
    });
    Some(urls.map(|(_, url)| real_path(&top.join(url.trim_start_matches("file://")))).collect())
}
