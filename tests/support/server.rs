//! A scripted HTTP server on loopback, which can also drop, cut and stall a response.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::Value;

#[derive(Debug, Clone)]
pub struct Request {
    pub method: String,
    /// With its query.
    pub path: String,
    /// By lower-case name.
    pub headers: HashMap<String, String>,
    pub text: String,
    /// Null unless the body is JSON.
    pub body: Value,
}

#[derive(Debug, Clone)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: String,
    pub ending: Ending,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Ending {
    Clean,
    /// Closes the connection before any response.
    Dropped,
    /// Closes the connection in the middle of the body.
    Cut,
    /// Sends half of the body, then nothing until the client leaves.
    Stalled,
}

impl Response {
    pub fn new(status: u16, content_type: &str, body: String) -> Self {
        Self {
            status,
            headers: vec![("content-type", content_type.to_owned())],
            body,
            ending: Ending::Clean,
        }
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::new(status, "application/json", body.to_string())
    }

    /// A stream with one event for each item of `data`.
    pub fn events(data: impl IntoIterator<Item = impl std::fmt::Display>) -> Self {
        Self::new(
            200,
            "text/event-stream",
            data.into_iter().map(|data| format!("data: {data}\n\n")).collect(),
        )
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.to_owned()));
        self
    }

    pub fn ending(self, ending: Ending) -> Self {
        Self { ending, ..self }
    }
}

pub struct Server {
    /// `http://127.0.0.1:PORT`.
    pub url: String,
    log: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub fn start(script: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let log = Arc::new(Mutex::new(Vec::new()));
        let shared = Arc::new((script, log.clone()));
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let shared = shared.clone();
                thread::spawn(move || {
                    serve(stream, &|request| {
                        shared.1.lock().unwrap().push(request.clone());
                        shared.0(request)
                    })
                });
            }
        });
        Self { url, log }
    }

    /// Every request so far.
    pub fn requests(&self) -> Vec<Request> {
        self.log.lock().unwrap().clone()
    }

    /// How many requests so far asked for a sum, which leaves out probes.
    pub fn task_calls(&self) -> usize {
        self.log.lock().unwrap().iter().filter(|request| request.sum().is_some()).count()
    }
}

impl Request {
    /// The index and the key of the task of sums that this asks, in whatever API.
    pub fn sum(&self) -> Option<(usize, usize)> {
        let (first, rest) = self.text.rsplit_once("What is ")?.1.split_once(" + ")?;
        let (first, second): (usize, usize) =
            (first.parse().ok()?, rest.split_once('?')?.0.parse().ok()?);
        Some((first.checked_sub(1000)?, first + second))
    }
}

fn serve(mut stream: TcpStream, script: &dyn Fn(&Request) -> Response) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut reader = BufReader::new(stream.try_clone()?);
    while let Some(request) = read_request(&mut reader)? {
        let Response { status, headers, body, ending } = script(&request);
        if ending == Ending::Dropped {
            break;
        }
        let headers: String =
            headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let head = format!("HTTP/1.1 {status} \r\n{headers}content-length: {}\r\n\r\n", body.len());
        let sent = if ending == Ending::Clean { body.len() } else { body.len() / 2 };
        stream.write_all(&[head.as_bytes(), &body.as_bytes()[..sent]].concat())?;
        match ending {
            Ending::Clean => {}
            Ending::Stalled => return reader.read_to_end(&mut Vec::new()).map(drop),
            _ => break,
        }
    }
    Ok(())
}

fn read_request(reader: &mut BufReader<TcpStream>) -> io::Result<Option<Request>> {
    let mut lines =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let Some(first) = lines.next() else { return Ok(None) };
    let header = |line: String| {
        line.split_once(':').map(|(name, value)| (name.to_lowercase(), value.trim().to_owned()))
    };
    let headers: HashMap<_, _> = lines.filter_map(header).collect();
    let mut body =
        vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body)?;
    let mut words = first.split(' ').map(str::to_owned);
    Ok(Some(Request {
        method: words.next().unwrap_or_default(),
        path: words.next().unwrap_or_default(),
        headers,
        text: String::from_utf8_lossy(&body).into_owned(),
        body: serde_json::from_slice(&body).unwrap_or_default(),
    }))
}
