//! The little HTTP that an agent CLI needs from a port of our own: one request to a connection.

use std::io;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

const LARGEST_REQUEST: u64 = 64 << 20;

/// A request's first line, and its body.
pub(crate) async fn receive(stream: &mut TcpStream) -> io::Result<(String, Vec<u8>)> {
    let mut stream = BufReader::new(stream).take(LARGEST_REQUEST);
    let (mut first, mut line, mut length, mut body) = (String::new(), String::new(), 0, Vec::new());
    stream.read_line(&mut first).await?;
    while stream.read_line(&mut line).await? > 2 {
        if let Some(value) = line.to_ascii_lowercase().strip_prefix("content-length:") {
            length = value.trim().parse().unwrap_or(0);
        }
        line.clear();
    }
    stream.take(length).read_to_end(&mut body).await?;
    Ok((first, body))
}

/// Answers with a status such as `200 OK`, and closes the connection.
pub(crate) async fn respond(mut stream: TcpStream, status: &str, json: &str) -> io::Result<()> {
    let head = format!("HTTP/1.1 {status}\r\ncontent-type: application/json\r\nconnection: close");
    stream
        .write_all(format!("{head}\r\ncontent-length: {}\r\n\r\n{json}", json.len()).as_bytes())
        .await
}
