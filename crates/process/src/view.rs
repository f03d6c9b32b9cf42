//! What a confined program sees of the machine: nothing, unless it is named here.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::{LazyLock, OnceLock};
use std::{env, fs};

use walkdir::WalkDir;

use crate::{imports, toolchains};

/// The kernel follows no more links in one path.
const MAX_LINKS: usize = 40;
/// A folder of data can be of any size.
const MOST_SEARCHED: usize = 20_000;

/// The paths that a confined program may read and write, and whether it has a network.
#[derive(Debug, Clone)]
pub struct View {
    /// By real path, so that a folder comes just before what is in it.
    places: BTreeMap<PathBuf, Access>,
    /// Nothing at or below these is ever shown.
    secrets: Vec<PathBuf>,
    pub(crate) has_network: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Access {
    Read,
    /// With the real file or folder that stands here.
    Write(PathBuf),
    Hidden,
    /// With the link's target.
    Link(PathBuf),
}

static OWN_FILES: OnceLock<Vec<PathBuf>> = OnceLock::new();
static SYSTEM: LazyLock<View> = LazyLock::new(|| {
    let mut view = View { places: BTreeMap::new(), secrets: Vec::new(), has_network: false };
    toolchains::installed().iter().for_each(|path| view.read(path));
    toolchains::own_folders().iter().for_each(|folder| view.veil(folder));
    let named = env::var_os("PI_EVAL_READABLE").unwrap_or_default();
    env::split_paths(&named).for_each(|path| view.read(&path));
    toolchains::SYSTEM_SECRETS.iter().for_each(|path| view.keep_secret(Path::new(path)));
    // They hold the built-in oracles.
    let own = OWN_FILES.get().cloned().unwrap_or_else(|| Vec::from_iter(env::current_exe()));
    own.iter().for_each(|file| view.keep_secret(file));
    view
});

impl View {
    /// Names the files that pi-eval is in, where the running program is an interpreter that others may use.
    pub fn set_own_files(files: Vec<PathBuf>) {
        let _ = OWN_FILES.set(files);
    }

    /// The system's programs and the toolchains on `PATH`, read-only, with no network.
    pub fn system() -> Self {
        SYSTEM.clone()
    }

    /// Shares the machine's network.
    pub fn allow_network(&mut self) {
        self.has_network = true;
    }

    /// Shows a file or folder, if it exists, read-only.
    pub fn read(&mut self, path: &Path) {
        if let Some(real) = self.follow(path) {
            self.places.insert(real, Access::Read);
        }
    }

    /// Shows a program, with its interpreter and the installation that it is part of.
    pub fn read_program(&mut self, program: &Path) {
        for path in toolchains::needed_by(program) {
            if let Some(real) = self.follow(&path) {
                self.places.entry(real).or_insert(Access::Read);
            }
        }
    }

    /// Shows the user's own modules that a Python, Node or shell script imports.
    pub fn read_imports(&mut self, script: &Path) {
        imports::of(script).iter().for_each(|path| self.read(path));
    }

    /// Lets a file or folder, if it exists, be changed.
    pub fn write(&mut self, path: &Path) {
        if let Some(real) = self.follow(path) {
            self.places.insert(real.clone(), Access::Write(real));
        }
    }

    /// Shows the writable folder `real` at `place`, where the sandbox can move folders.
    pub fn stand_in(&mut self, real: &Path, place: &Path) {
        let place = self.follow(place).unwrap_or_else(|| place.to_owned());
        self.places.insert(place, Access::Write(real.to_owned()));
    }

    /// Hides a folder, except for what is named below it.
    pub fn veil(&mut self, folder: &Path) {
        // Nothing could run without these, whatever else is kept there.
        let is_needed = |real: &PathBuf| real == Path::new("/usr") || real.ends_with("bin");
        if let Some(real) = folder.canonicalize().ok().filter(|real| !is_needed(real)) {
            self.places.insert(real, Access::Hidden);
        }
    }

    /// Hides a file or folder whatever else is named, and the history of each repository above it.
    pub fn keep_secret(&mut self, path: &Path) {
        let Ok(path) = std::path::absolute(path) else { return };
        // A store is made later than its view.
        let real = path.ancestors().find_map(|above| {
            let rest = path.strip_prefix(above).ok()?;
            Some(above.canonicalize().ok()?.components().chain(rest.components()).collect())
        });
        let real: PathBuf = real.unwrap_or(path);
        self.secrets.extend(real.ancestors().skip(1).map(|folder| folder.join(".git")));
        self.secrets.push(real);
    }

    /// Hides files such as `.env`, `.env.local` and `keys.env` in `depth` levels of a folder.
    pub fn keep_key_files_secret(&mut self, folder: &Path, depth: usize) {
        let walk = WalkDir::new(folder).max_depth(depth).into_iter();
        let walk =
            walk.filter_entry(|it| it.file_name() != "node_modules" && it.file_name() != ".git");
        for entry in walk.flatten().take(MOST_SEARCHED).filter(|it| !it.file_type().is_dir()) {
            let name = entry.file_name().to_string_lossy();
            if name.starts_with(".env") || name.ends_with(".env") {
                self.keep_secret(entry.path());
            }
        }
    }

    /// The real path, after noting each link on the way, so that the path works as it was written.
    fn follow(&mut self, path: &Path) -> Option<PathBuf> {
        let mut path = std::path::absolute(path).ok().filter(|path| path.exists())?;
        'links: for _ in 0..MAX_LINKS {
            let (mut real, mut rest) = (PathBuf::new(), path.components());
            while let Some(part) = rest.next() {
                if part == Component::ParentDir {
                    real.pop();
                    continue;
                }
                real.push(part);
                if let Ok(target) = fs::read_link(&real) {
                    path = real.parent()?.join(&target).join(rest.as_path());
                    self.places.insert(real, Access::Link(target));
                    continue 'links;
                }
            }
            return Some(real);
        }
        None
    }

    /// The places that differ from the folder around them, outermost first.
    pub(crate) fn layers(&self) -> Vec<(&Path, &Access)> {
        let secrets = std::collections::BTreeSet::from_iter(self.secrets.iter().map(|s| &**s));
        let is_secret = |path: &Path| path.ancestors().any(|above| secrets.contains(above));
        let places = self.places.iter().map(|(path, access)| (&**path, access));
        let mut places: BTreeMap<_, _> = places.filter(|(path, _)| !is_secret(path)).collect();
        places.extend(secrets.iter().map(|path| (*path, &Access::Hidden)));

        let (mut layers, mut open) = (Vec::new(), Vec::<(&Path, &Access)>::new());
        for (path, access) in places {
            open.retain(|(above, _)| path.starts_with(above));
            let is_shown = open.last().is_some_and(|(_, around)| **around == Access::Read);
            let differs = match access {
                Access::Read | Access::Link(_) => !is_shown,
                Access::Hidden => is_shown && path.exists(),
                Access::Write(_) => true,
            };
            if differs {
                open.push((path, access));
                layers.push((path, access));
            }
        }
        layers
    }
}
