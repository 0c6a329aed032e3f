//! Tells whoever runs a command in an agent's sandbox why it went wrong, and what works there.

use std::io::{self, ErrorKind};
use std::os::unix::net::UnixStream;

use crate::disk::Home;

/// It tries the file system, so it is for after a warning or an error.
pub fn advice() -> Option<String> {
    let state = Home::from_env().ok()?.state;
    let folder = state.ancestors().find(|folder| folder.exists())?;
    let limit = match () {
        () if is_denied(tempfile::tempfile_in(folder)) => "the gate's files can't be written",
        // A folder is no socket, but a sandbox refuses before that is found out.
        () if is_denied(UnixStream::connect(folder)) => "Unix sockets are blocked",
        () => return None,
    };
    Some(format!(
        "{limit} here, as in an agent's sandbox; give the agent `harnery mcp` as a tool server, \
         which runs outside it and shares the gate"
    ))
}

fn is_denied<T>(attempt: io::Result<T>) -> bool {
    let kinds = [ErrorKind::PermissionDenied, ErrorKind::ReadOnlyFilesystem];
    attempt.is_err_and(|error| kinds.contains(&error.kind()))
}
