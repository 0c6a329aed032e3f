//! An agent's client, which starts `harnery mcp` and speaks the current revision to it.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::{User, eventually};

pub struct Agent {
    server: Child,
    heard: Arc<Mutex<Vec<Value>>>,
    last_id: u64,
}

/// A tool's result.
pub struct Answer(pub Value);

impl Agent {
    pub fn of(user: &User, flags: &[&str]) -> Self {
        Self::start(&mut user.pinned(&["mcp"], flags))
    }

    pub fn start(command: &mut Command) -> Self {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (heard, output) = (Arc::<Mutex<Vec<Value>>>::default(), server.stdout.take().unwrap());
        let kept = Arc::clone(&heard);
        thread::spawn(move || {
            for line in BufReader::new(output).lines().map_while(Result::ok) {
                // The lock is poisoned, and so the test fails, if this is no message.
                kept.lock().unwrap().push(serde_json::from_str(&line).unwrap());
            }
        });
        Self { server, heard, last_id: 100 }
    }

    pub fn send(&mut self, line: impl AsRef<[u8]>) {
        self.server.stdin.as_ref().unwrap().write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    pub fn heard(&self) -> Vec<Value> {
        self.heard.lock().unwrap().clone()
    }

    #[track_caller]
    pub fn hear(&self, is_it: impl Fn(&Value) -> bool) -> Value {
        let find = || self.heard.lock().unwrap().iter().find(|it| is_it(it)).cloned();
        eventually("the server says it", || find().is_some());
        find().unwrap()
    }

    /// Sends a line, and gives the next that the server sends.
    pub fn exchange(&mut self, line: impl AsRef<[u8]>) -> Value {
        let earlier = self.heard().len();
        self.send(line);
        eventually("the server replies", || self.heard().len() > earlier);
        self.heard().swap_remove(earlier)
    }

    /// Gives the request's id, which is its progress token too.
    pub fn ask(&mut self, method: &str, mut params: Value) -> u64 {
        self.last_id += 1;
        let id = self.last_id;
        params["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
            "progressToken": id,
        });
        self.send(
            json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string(),
        );
        id
    }

    pub fn begin(&mut self, tool: &str, arguments: Value) -> u64 {
        self.ask("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    pub fn reply(&self, id: u64) -> Value {
        self.hear(|message| message["id"] == id)
    }

    pub fn answer(&self, id: u64) -> Answer {
        Answer(self.reply(id)["result"].clone())
    }

    pub fn progress(&self, id: u64) -> Value {
        self.hear(|message| message["params"]["progressToken"] == id)["params"].clone()
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Answer {
        let id = self.begin(tool, arguments);
        self.answer(id)
    }

    pub fn read(&mut self, url: &str) -> Answer {
        self.call("read", json!({"url": url}))
    }

    pub fn steps(&mut self, steps: &str) -> Answer {
        self.call("browser", json!({"steps": steps}))
    }

    pub fn cancel(&mut self, id: u64) {
        let params = json!({"requestId": id});
        self.send(
            json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params})
                .to_string(),
        );
    }

    /// Closes the server's input, or else signals it, and waits for its end.
    pub fn leave(&mut self, signal: Option<Signal>) {
        match signal {
            Some(signal) => kill_process(Pid::from_child(&self.server), signal).unwrap(),
            None => drop(self.server.stdin.take()),
        }
        eventually("the server ends", || self.server.try_wait().unwrap().is_some());
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

impl Answer {
    pub fn blocks(&self) -> Vec<&str> {
        self.0["content"].as_array().unwrap().iter().filter_map(|it| it["text"].as_str()).collect()
    }

    pub fn text(&self) -> String {
        self.blocks().join("\n")
    }

    /// The text of a call that must have succeeded.
    #[track_caller]
    pub fn ok(&self) -> String {
        assert_eq!(self.0["isError"], false, "{}", self.0);
        self.text()
    }

    #[track_caller]
    pub fn fails(&self, words: &str) -> String {
        assert!(
            self.0["isError"] == true && self.text().contains(words),
            "no {words:?} in {}",
            self.0
        );
        self.text()
    }
}
