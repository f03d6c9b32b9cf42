//! HTTP with time limits, size limits and no redirects.

use std::error::Error as _;
use std::num::NonZeroUsize;
use std::pin::Pin;
use std::sync::OnceLock;
use std::time::Duration;

use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::{Client, RequestBuilder, Response, Url};
use sse_core::{SseDecoder, SseEvent};
use tokio::time::{Instant, Sleep, sleep, timeout};

use super::{errors, rate_limits};
use crate::address::is_loopback;
use crate::{Failure, FailureKind, Watch};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(4);
/// The most that one response may hold. Streams repeat some 250 bytes of framing for each token.
const LARGEST_RESPONSE: usize = 256 << 20;

/// A server may send so many events, such as a role or `response.created`, before it starts work.
const PREAMBLE_EVENTS: usize = 2;

/// Turns the events of one response into a reply.
pub(crate) trait EventSink: Send {
    /// Takes the data of one event, or the whole body from a server that did not stream.
    fn accept(&mut self, data: &str) -> Result<(), Failure>;
    /// Whether the API's closing signal has come.
    fn is_closed(&self) -> bool;
    /// Takes the headers, before any event.
    fn begin(&mut self, _headers: &HeaderMap) {}
}

/// A client for one server.
pub(crate) struct Transport {
    server: Url,
    idle_timeout: Duration,
    /// Built on first use: loading the system's certificates is slow beside a run from the store.
    client: OnceLock<Result<Client, String>>,
}

/// A response that is being read.
struct Body<'a> {
    response: &'a mut Response,
    received: usize,
    silence: Pin<Box<Sleep>>,
    watch: Option<&'a dyn Watch>,
}

impl Transport {
    pub fn new(server: &Url, idle_timeout: Duration) -> Self {
        Self { server: server.clone(), idle_timeout, client: OnceLock::new() }
    }

    pub fn client(&self) -> Result<&Client, Failure> {
        let built = self.client.get_or_init(|| self.build().map_err(|error| causes(&error)));
        built.as_ref().map_err(|why| Failure::new(FailureKind::Misconfigured, why.as_str()))
    }

    fn build(&self) -> reqwest::Result<Client> {
        let mut builder = Client::builder()
            .user_agent(concat!("pi-eval/", env!("CARGO_PKG_VERSION")))
            // A redirect would take the key, and the label, to a host that the config never named.
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .connect_timeout(CONNECT_TIMEOUT);
        if is_loopback(&self.server) {
            builder = builder.no_proxy();
            if self.server.scheme() == "http" {
                builder = builder.tls_certs_only([]);
            }
        }
        builder.build()
    }

    /// Sends a request, and turns any status other than success into a failure.
    pub async fn send(&self, request: RequestBuilder) -> Result<Response, Failure> {
        self.send_watched(request, None).await
    }

    async fn send_watched(
        &self,
        request: RequestBuilder,
        watch: Option<&dyn Watch>,
    ) -> Result<Response, Failure> {
        let mut response = tokio::select! {
            biased;
            response = request.send() => response.map_err(|error| self.broken(&error))?,
            () = expiry(sleep(self.idle_timeout), self.idle_timeout, watch) => return Err(self.stalled()),
        };
        watch
            .into_iter()
            .for_each(|watch| watch.hear(&|| rate_limits::buckets(response.headers())));
        if response.status().is_success() {
            return Ok(response);
        }
        let body = self.text(&mut response, None).await.unwrap_or_default();
        Err(errors::from_response(response.url(), response.status(), response.headers(), &body))
    }

    /// The whole body of a successful response.
    pub async fn fetch(&self, request: RequestBuilder) -> Result<String, Failure> {
        self.text(&mut self.send(request).await?, None).await
    }

    /// Gives `take` each line of a response. The limit on size applies to a line, not to the whole.
    pub async fn lines(
        &self,
        request: RequestBuilder,
        mut take: impl FnMut(&[u8]),
    ) -> Result<(), Failure> {
        let (mut response, mut line) = (self.send(request).await?, Vec::new());
        let mut body = self.body(&mut response, None);
        while let Some(chunk) = self.chunk(&mut body).await? {
            for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
                line.extend_from_slice(piece);
                if line.ends_with(b"\n") {
                    take(&std::mem::take(&mut line));
                }
            }
            body.received = line.len();
        }
        take(&line);
        Ok(())
    }

    /// Feeds a response to `sink`, event by event.
    pub async fn stream(
        &self,
        request: RequestBuilder,
        sink: &mut dyn EventSink,
        watch: Option<&dyn Watch>,
    ) -> Result<(), Failure> {
        let mut response = self.send_watched(request, watch).await?;
        sink.begin(response.headers());
        let kind = response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
        if kind.is_some_and(|kind| kind.contains("json") || kind.contains("html")) {
            return sink.accept(&self.text(&mut response, watch).await?);
        }
        let limit = NonZeroUsize::new(LARGEST_RESPONSE).unwrap_or(NonZeroUsize::MAX);
        let mut decoder = SseDecoder::with_limit(limit);
        let (mut body, mut events) = (self.body(&mut response, watch), 0);
        while let Some(mut chunk) = self.chunk(&mut body).await? {
            while let Some(event) = decoder.next(&mut chunk) {
                if let SseEvent::Message(message) = event.map_err(|_| self.too_large())?
                    && !is_keep_alive(&message.data)
                    && !sink.is_closed()
                {
                    sink.accept(&message.data)?;
                    events += 1;
                    watch
                        .filter(|_| events == PREAMBLE_EVENTS + 1)
                        .inspect(|watch| watch.answering());
                }
            }
            if sink.is_closed() {
                // Reading to the end lets the connection be used again, but is not worth a wait.
                let _ = timeout(Duration::from_millis(200), body.response.chunk()).await;
                break;
            }
        }
        Ok(())
    }

    async fn text(
        &self,
        response: &mut Response,
        watch: Option<&dyn Watch>,
    ) -> Result<String, Failure> {
        let (mut body, mut bytes) = (self.body(response, watch), Vec::new());
        while let Some(chunk) = self.chunk(&mut body).await? {
            bytes.extend_from_slice(&chunk);
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn body<'a>(&self, response: &'a mut Response, watch: Option<&'a dyn Watch>) -> Body<'a> {
        Body { response, received: 0, silence: Box::pin(sleep(self.idle_timeout)), watch }
    }

    async fn chunk(&self, body: &mut Body<'_>) -> Result<Option<bytes::Bytes>, Failure> {
        // One timer serves the whole body: moving it is cheaper than a new one for each token.
        body.silence.as_mut().reset(Instant::now() + self.idle_timeout);
        let chunk = tokio::select! {
            biased;
            chunk = body.response.chunk() => chunk.map_err(|error| self.broken(&error))?,
            () = expiry(&mut body.silence, self.idle_timeout, body.watch) => return Err(self.stalled()),
        };
        body.received += chunk.as_ref().map_or(0, bytes::Bytes::len);
        if body.received > LARGEST_RESPONSE { Err(self.too_large()) } else { Ok(chunk) }
    }

    fn stalled(&self) -> Failure {
        let message = format!("{} was silent for {:?}", self.server, self.idle_timeout);
        Failure::new(FailureKind::Stalled, message).billed(None)
    }

    fn too_large(&self) -> Failure {
        let message = format!("{} sent more than 256 MiB for one reply", self.server);
        Failure::new(FailureKind::Rejected, message).billed(None)
    }

    fn broken(&self, error: &reqwest::Error) -> Failure {
        let (server, cause) = (&self.server, causes(error));
        if error.is_builder() {
            Failure::new(FailureKind::Misconfigured, format!("cannot call {server}: {cause}"))
        } else if error.is_connect() {
            Failure::new(FailureKind::Unreachable, format!("cannot reach {server}: {cause}"))
        } else {
            let message = format!("the connection to {server} broke: {cause}");
            Failure::new(FailureKind::Transient, message).billed(None)
        }
    }
}

/// Some servers send as data what others send as a comment.
fn is_keep_alive(data: &str) -> bool {
    let words = ["", "ping", "keepalive", "keep-alive", "heartbeat"];
    let bare = data.trim().trim_matches(['"', '[', ']']);
    bare.starts_with(':') || words.iter().any(|word| word.eq_ignore_ascii_case(bare))
}

/// Waits for a timer that was set to `limit`, and then for any time that the call spent in a queue.
pub(super) async fn expiry(
    timer: impl Future<Output = ()>,
    limit: Duration,
    watch: Option<&dyn Watch>,
) {
    timer.await;
    if let Some(watch) = watch {
        watch.outlast(limit).await;
    }
}

/// The innermost cause is the one that says something, such as "Connection refused".
fn causes(error: &reqwest::Error) -> String {
    let innermost = std::iter::successors(error.source(), |cause| (*cause).source()).last();
    innermost.map_or_else(|| error.to_string(), ToString::to_string)
}
