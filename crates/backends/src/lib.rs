//! Back ends: the things that turn a request into a reply, one attempt at a time.
//!
//! [`Backend`] is what each offers, and [`Settings`] lists them. Each declares its own settings
//! beside the code that acts on them.

#![warn(missing_docs)]

mod address;
mod agent;
mod api;
mod app;
mod backend;
mod bare;
pub mod batch;
mod caller;
mod confinement;
mod deployment;
mod failure;
mod folder;
mod headers;
mod loopback;
mod model_api;
mod observed;
mod probe;
mod program;
mod request;
mod settings;
pub mod system;
mod toolbox;

pub use futures_util::future::BoxFuture;
pub use pi_eval_core::Tab;
pub use pi_eval_core::evidence::Resolved;

pub use self::agent::{
    AgentSettings, ClaudeCodeSettings, CodexSettings, GeminiCliSettings, KitSettings, McpCommand,
    McpServer, PiSettings,
};
pub use self::api::{ApiSettings, Supports, tier};
pub use self::app::{
    Answering, CommandSettings, Function, HttpSettings, Protocol, Reads, ReplyPaths, fills,
};
pub use self::backend::{Backend, needs_more_than_a_prompt};
pub use self::bare::{bare_cli, config_or_cli};
pub use self::batch::BatchService;
pub use self::caller::{Caller, Prober};
pub use self::deployment::{Deployment, Inquiry, SNAPSHOT, WEIGHTS};
pub use self::failure::{Failure, FailureKind};
pub use self::folder::Folder;
pub use self::model_api::{Bucket, ModelApi, Queueing, Unit, Watch};
pub use self::observed::Observed;
pub use self::probe::Probe;
pub use self::request::{Request, Step};
pub use self::settings::{
    Config, CustomSettings, DebateSettings, Project, RecordedSettings, Settings, billing, build,
    destination, reject_foreign_keys, request_body,
};
pub use self::toolbox::{ToolServer, Toolbox};
