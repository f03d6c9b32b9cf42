//! Finds the system's sandbox, and puts commands in it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{env, fs, io};

use pi_eval_core::evidence::Check;
use pi_eval_core::{Error, Refusal};

use crate::{PrivateFolder, View, bubblewrap, seatbelt, toolchains};

/// All that a confined program inherits, with `PATH` and [`toolchains::VARIABLES`].
pub(crate) const INHERITED: &str = "USER LOGNAME LANG LC_ALL LC_CTYPE TZ TERM PYTHONPATH NODE_PATH \
    PYENV_ROOT PYENV_VERSION RUSTUP_TOOLCHAIN SYSTEMROOT PATHEXT COMSPEC";
const PROXIES: &str = "HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy \
    all_proxy no_proxy";

static OPTED_OUT: AtomicBool = AtomicBool::new(false);
static FOUND: LazyLock<Result<Sandbox, Unavailable>> = LazyLock::new(Sandbox::probe);

/// From now on, this process runs untrusted programs with no sandbox. Only a user may ask for that.
pub fn opt_out() {
    OPTED_OUT.store(true, Relaxed);
}

/// A way to confine programs.
#[derive(Debug, Clone)]
pub struct Sandbox(Kind);

#[derive(Debug, Clone)]
enum Kind {
    Bubblewrap(PathBuf),
    Seatbelt(PathBuf),
    Off,
}

/// There is no sandbox that works, and the user has not opted out.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{found}; {remedy}")]
pub struct Unavailable {
    /// What is wrong.
    pub found: String,
    /// What to do.
    pub remedy: String,
}

impl From<Unavailable> for Error {
    fn from(Unavailable { found, remedy }: Unavailable) -> Self {
        let asked = "to run code that a model wrote";
        Refusal::of("this machine", Check::mismatch("sandbox", asked, found, remedy)).into()
    }
}

impl Sandbox {
    /// The system's sandbox, which has been seen to start, or none if the user opted out.
    pub fn find() -> Result<Self, Unavailable> {
        if Self::is_opted_out() { Ok(Self(Kind::Off)) } else { FOUND.clone() }
    }

    /// Whether [`opt_out`] was called, or `PI_EVAL_NO_SANDBOX` is `1` or `true`.
    pub fn is_opted_out() -> bool {
        OPTED_OUT.load(Relaxed)
            || env::var("PI_EVAL_NO_SANDBOX").is_ok_and(|it| it == "1" || it == "true")
    }

    /// Whether programs are really confined.
    pub fn is_on(&self) -> bool {
        !matches!(self.0, Kind::Off)
    }

    /// Whether [`View::stand_in`] has any effect.
    pub fn moves_folders(&self) -> bool {
        matches!(self.0, Kind::Bubblewrap(_))
    }

    /// `command`, confined to `view`, with a home and a temporary folder in `private`. It keeps its
    /// folder and the variables that were set on it, and inherits only those that find tools.
    pub fn confine(&self, command: &Command, view: View, private: &Path) -> io::Result<Command> {
        self.confine_behind(&[], command, view, private)
    }

    /// The same, where the words of `wrapper` go before the program.
    pub(crate) fn confine_behind(
        &self,
        wrapper: &[&str],
        command: &Command,
        mut view: View,
        private: &Path,
    ) -> io::Result<Command> {
        let dir = command.get_current_dir().unwrap_or(private);
        let program = match cfg!(windows) {
            true => command.get_program().into(),
            false => toolchains::locate(command.get_program().as_ref(), dir)?,
        };
        let (home, temporary) = (private.join("user"), private.join("tmp"));
        [&home, &temporary].into_iter().try_for_each(fs::create_dir_all)?;
        view.read_program(&program);
        view.write(private);
        view.stand_in(&temporary, Path::new("/tmp"));
        view.stand_in(&temporary, Path::new("/dev/shm"));

        let wrapper = wrapper.iter().map(OsStr::new);
        let mut words = wrapper.chain([program.as_os_str()]).chain(command.get_args());
        let mut confined = match &self.0 {
            Kind::Bubblewrap(bwrap) => bubblewrap::command(bwrap, &view, dir),
            Kind::Seatbelt(sandbox_exec) => seatbelt::command(sandbox_exec, &view),
            Kind::Off => Command::new(words.next().unwrap_or_default()),
        };
        confined.args(words).current_dir(dir).env_clear();
        let lists = [INHERITED, toolchains::VARIABLES, if view.has_network { PROXIES } else { "" }];
        let names = lists.into_iter().flat_map(str::split_whitespace);
        confined.envs(names.filter_map(|name| Some((name, env::var_os(name)?))));
        confined.envs(toolchains::search_path().map(|path| ("PATH", path)));
        confined.envs(["HOME", "USERPROFILE"].map(|name| (name, &home)));
        confined.envs(["TMPDIR", "TEMP", "TMP"].map(|name| (name, &temporary)));
        confined.envs(toolchains::rustup_home().map(|folder| ("RUSTUP_HOME", folder)));
        confined.envs(env::home_dir().map(|home| ("PYTHONUSERBASE", home.join(".local"))));
        confined.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        Ok(confined)
    }

    fn probe() -> Result<Self, Unavailable> {
        let unavailable = |found: String, remedy: &str| Unavailable {
            found,
            remedy: format!(
                "{remedy}; or, if this machine is disposable, pass --no-sandbox or set \
                 PI_EVAL_NO_SANDBOX=1"
            ),
        };
        let locate = |name: &str| toolchains::locate(Path::new(name), Path::new("/")).ok();
        let kind = match env::consts::OS {
            "linux" => locate("bwrap").map(Kind::Bubblewrap),
            "macos" => locate("/usr/bin/sandbox-exec").map(Kind::Seatbelt),
            _ => None,
        };
        let sandbox = Self(kind.ok_or_else(|| {
            let remedy = "install bubblewrap (`apt install bubblewrap` or `dnf install \
                          bubblewrap`; on Windows, in WSL 2 or a Linux container)";
            unavailable("there is no sandbox: `bwrap` is not on PATH".to_owned(), remedy)
        })?);
        sandbox.try_out().map(|()| sandbox).map_err(|error| {
            let remedy = "bubblewrap must be 0.6 or later, and be allowed to make user namespaces \
                          (see docs/workspaces.md)";
            unavailable(format!("the sandbox cannot start: {error}"), remedy)
        })
    }

    fn try_out(&self) -> io::Result<()> {
        let private = PrivateFolder::with(&[])?;
        let mut command = Command::new("/bin/sh");
        command.args(["-c", "echo started"]);
        let mut command = self.confine(&command, View::system(), private.path())?;
        let output = command.stdin(Stdio::null()).output()?;
        let said = String::from_utf8_lossy(&output.stderr);
        match output.stdout == b"started\n" {
            true => Ok(()),
            false => Err(io::Error::other(format!("{} ({})", said.trim(), output.status))),
        }
    }
}
