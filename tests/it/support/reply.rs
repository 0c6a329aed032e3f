//! What the test server answers.

use std::io::{self, Write};
use std::time::Duration;

type Script = Box<dyn FnOnce(&mut dyn Write) -> io::Result<()>>;

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

pub struct Reply {
    status: u16,
    headers: Vec<u8>,
    body: Vec<u8>,
    delay: Duration,
    /// Writes the body itself, after which the connection closes.
    script: Option<Script>,
}

impl Reply {
    pub fn status(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: Vec::new(), delay: Duration::ZERO, script: None }
    }

    pub fn ok(body: impl AsRef<[u8]>) -> Self {
        Self::status(200).body(body)
    }

    pub fn page(html: impl AsRef<[u8]>) -> Self {
        Self::ok(html).html()
    }

    /// Marks it as HTML that is never cached, so that every load reaches the server.
    pub fn html(self) -> Self {
        self.header("Content-Type", "text/html; charset=utf-8").header("Cache-Control", "no-store")
    }

    pub fn redirect(status: u16, to: &str) -> Self {
        Self::status(status).header("Location", to)
    }

    pub fn hang_up() -> Self {
        Self::status(0)
    }

    /// Exactly these bytes, after which the connection closes.
    pub fn raw(bytes: &[u8]) -> Self {
        Self::hang_up().body(bytes)
    }

    pub fn part(whole: impl AsRef<[u8]>, range: std::ops::Range<usize>) -> Self {
        let stated = format!("bytes {}-{}/{}", range.start, range.end - 1, whole.as_ref().len());
        Self::status(206).header("Content-Range", stated).body(&whole.as_ref()[range])
    }

    pub fn blocked(retry_after: &str) -> Self {
        Self::status(429).header("Retry-After", retry_after).body("slow down")
    }

    pub fn header(mut self, name: &str, value: impl AsRef<[u8]>) -> Self {
        self.headers.extend([name.as_bytes(), b": ", value.as_ref(), b"\r\n"].concat());
        self
    }

    pub fn cookie(self, value: &str) -> Self {
        self.header("Set-Cookie", value)
    }

    pub fn body(self, body: impl AsRef<[u8]>) -> Self {
        Self { body: body.as_ref().to_vec(), ..self }
    }

    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    pub fn streaming(
        self,
        script: impl FnOnce(&mut dyn Write) -> io::Result<()> + 'static,
    ) -> Self {
        Self { script: Some(Box::new(script)), ..self }
    }

    /// Sends the start of a body that it says is long, and then nothing.
    pub fn stalling(self, start: &'static str) -> Self {
        self.header("Content-Length", "1000000").streaming(move |out| {
            out.write_all(start.as_bytes())?;
            out.flush()?;
            std::thread::sleep(super::PATIENCE);
            Ok(())
        })
    }

    /// Returns whether the connection can serve another request.
    pub(super) fn send(self, out: &mut dyn Write, head_only: bool) -> io::Result<bool> {
        std::thread::sleep(self.delay);
        if self.status == 0 {
            return out.write_all(&self.body).map(|()| false);
        }
        let mut message =
            [format!("HTTP/1.1 {} Status\r\n", self.status).as_bytes(), &self.headers].concat();
        if let Some(script) = self.script {
            out.write_all(&[&message[..], b"Connection: close\r\n\r\n"].concat())?;
            out.flush()?;
            return script(out).map(|()| false);
        }
        message.extend(format!("Content-Length: {}\r\n\r\n", self.body.len()).bytes());
        message.extend(if head_only { &[][..] } else { &self.body });
        out.write_all(&message)?;
        out.flush().map(|()| true)
    }
}
