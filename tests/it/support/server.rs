//! A loopback HTTP server that records when each request arrives.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Instant;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use super::Reply;
use super::certificate::Certificate;

#[derive(Clone, Debug)]
pub struct Arrival {
    pub at: Instant,
    /// How many requests came before it.
    pub index: usize,
    pub connection: usize,
    pub method: String,
    pub path: String,
    pub headers: Vec<(String, String)>,
    /// The header lines as they were spelled.
    pub lines: Vec<String>,
    pub body: Vec<u8>,
}

impl Arrival {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn host(&self) -> &str {
        self.header("host").and_then(|host| host.split(':').next()).unwrap_or_default()
    }

    /// A URL on another host of the same server.
    pub fn url_on(&self, host: &str, path: &str) -> String {
        format!("//{}{path}", self.header("host").unwrap().replace(self.host(), host))
    }
}

/// A handler for a table of cases.
pub type Responder = fn(&Arrival) -> Reply;
type Handler = dyn Fn(&Arrival) -> Reply + Send + Sync;

#[derive(Clone)]
pub struct Server {
    pub port: u16,
    scheme: &'static str,
    log: Arc<Mutex<Vec<Arrival>>>,
    handler: Arc<Handler>,
}

impl Server {
    pub fn new(handler: impl Fn(&Arrival) -> Reply + Send + Sync + 'static) -> Self {
        Self::start(None, Arc::new(handler))
    }

    /// Answers every request with its own path.
    pub fn plain() -> Self {
        Self::new(|request| Reply::ok(&request.path))
    }

    /// Answers the first request with `first`, and the others with their own path.
    pub fn at_first(first: impl Fn() -> Reply + Send + Sync + 'static) -> Self {
        Self::new(
            move |request| if request.index == 0 { first() } else { Reply::ok(&request.path) },
        )
    }

    pub fn tls(
        certificate: &Certificate,
        handler: impl Fn(&Arrival) -> Reply + Send + Sync + 'static,
    ) -> Self {
        let chain = CertificateDer::pem_slice_iter(certificate.pem.as_bytes()).flatten().collect();
        let key = PrivateKeyDer::from_pem_slice(certificate.key_pem.as_bytes()).unwrap();
        #[expect(deprecated, reason = "ring is the provider that the product has")]
        let config = ServerConfig::builder().with_no_client_auth().with_single_cert(chain, key);
        Self::start(Some(Arc::new(config.unwrap())), Arc::new(handler))
    }

    fn start(tls: Option<Arc<ServerConfig>>, handler: Arc<Handler>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let scheme = if tls.is_some() { "https" } else { "http" };
        let server = Self {
            port: listener.local_addr().unwrap().port(),
            scheme,
            log: Arc::default(),
            handler,
        };
        let accepting = server.clone();
        thread::spawn(move || {
            for (connection, socket) in listener.incoming().flatten().enumerate() {
                let (server, tls) = (accepting.clone(), tls.clone());
                socket.set_nodelay(true).unwrap();
                // A client may hang up at any point, which is no fault of the test.
                thread::spawn(move || match tls {
                    Some(tls) => server.serve(
                        StreamOwned::new(ServerConnection::new(tls).unwrap(), socket),
                        connection,
                    ),
                    None => server.serve(socket, connection),
                });
            }
        });
        server
    }

    fn serve(&self, socket: impl Read + Write, connection: usize) -> io::Result<()> {
        let mut socket = BufReader::new(socket);
        loop {
            let mut arrival = read_request(&mut socket, connection)?;
            {
                let mut log = self.log.lock().unwrap();
                (arrival.at, arrival.index) = (Instant::now(), log.len());
                log.push(arrival.clone());
            }
            if !(self.handler)(&arrival).send(socket.get_mut(), arrival.method == "HEAD")? {
                return Ok(());
            }
        }
    }

    /// A URL on `example.com`.
    pub fn url(&self, path: &str) -> String {
        self.url_on("example.com", path)
    }

    pub fn url_on(&self, host: &str, path: &str) -> String {
        format!("{}://{host}:{}{path}", self.scheme, self.port)
    }

    pub fn arrivals(&self) -> Vec<Arrival> {
        self.log.lock().unwrap().clone()
    }

    pub fn arrivals_at(&self, host: &str) -> Vec<Arrival> {
        self.arrivals().into_iter().filter(|arrival| arrival.host() == host).collect()
    }

    pub fn paths(&self) -> Vec<String> {
        self.arrivals().into_iter().map(|arrival| arrival.path).collect()
    }

    pub fn last(&self) -> Arrival {
        self.arrivals().pop().unwrap()
    }

    #[track_caller]
    pub fn await_arrivals(&self, count: usize) {
        super::eventually("the requests arrive", || self.arrivals().len() >= count);
    }
}

fn next_line(socket: &mut impl BufRead) -> io::Result<String> {
    let mut line = Vec::new();
    match socket.read_until(b'\n', &mut line)? {
        0 => Err(io::ErrorKind::UnexpectedEof.into()),
        _ => Ok(String::from_utf8_lossy(line.trim_ascii_end()).into_owned()),
    }
}

fn read_request(socket: &mut impl BufRead, connection: usize) -> io::Result<Arrival> {
    let first = next_line(socket)?;
    let [method, path, _] = first.split(' ').collect::<Vec<_>>()[..] else {
        return Err(io::ErrorKind::InvalidData.into());
    };
    let (mut headers, mut lines) = (Vec::new(), Vec::new());
    while let Some((name, value)) = next_line(socket)?.split_once(':') {
        lines.push(format!("{name}:{value}"));
        headers.push((name.to_lowercase(), value.trim().to_owned()));
    }
    let (method, path) = (method.into(), path.into());
    let mut arrival = Arrival {
        at: Instant::now(),
        index: 0,
        connection,
        method,
        path,
        headers,
        lines,
        body: Vec::new(),
    };
    arrival.body =
        vec![0; arrival.header("content-length").map_or(0, |length| length.parse().unwrap())];
    socket.read_exact(&mut arrival.body)?;
    let mut has_chunks = arrival.header("transfer-encoding").is_some();
    while has_chunks {
        let size = u64::from_str_radix(&next_line(socket)?, 16).unwrap();
        socket.take(size).read_to_end(&mut arrival.body)?;
        next_line(socket)?;
        has_chunks = size > 0;
    }
    Ok(arrival)
}
