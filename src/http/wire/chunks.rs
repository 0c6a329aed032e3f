//! Rewrites the lines of a chunked body in the one form that ureq takes.
//!
//! Browsers also take a bare line feed, and an extension of any length. Sizes stay as they were sent.

use anyhow::{Context, Result, ensure};

/// Chromium's limit.
const LONGEST_LINE: usize = 16 << 10;

#[derive(Debug, Default)]
pub struct Chunks {
    next: ChunkStage,
    line: Vec<u8>,
}

#[derive(Debug, Default)]
enum ChunkStage {
    #[default]
    Size,
    Data(u64),
    EndOfData,
    Trailer,
    Nothing,
}

impl Chunks {
    pub fn rewrite(&mut self, mut input: &[u8], output: &mut Vec<u8>) -> Result<()> {
        while !input.is_empty() {
            let length = match self.next {
                ChunkStage::Data(left) => {
                    let length = left.min(input.len() as u64);
                    self.next = if length == left {
                        ChunkStage::EndOfData
                    } else {
                        ChunkStage::Data(left - length)
                    };
                    output.extend(&input[..length as usize]);
                    length as usize
                }
                // They tell ureq not to use the connection again.
                ChunkStage::Nothing => {
                    output.extend(input);
                    input.len()
                }
                _ => {
                    let end = memchr::memchr(b'\n', input);
                    let length = end.map_or(input.len(), |end| end + 1);
                    self.line.extend(&input[..length]);
                    ensure!(self.line.len() <= LONGEST_LINE, "a chunk's line is over 16 KiB");
                    if end.is_some() {
                        self.end_line(output)?;
                    }
                    length
                }
            };
            input = &input[length..];
        }
        Ok(())
    }

    fn end_line(&mut self, output: &mut Vec<u8>) -> Result<()> {
        let line = std::mem::take(&mut self.line);
        let is_empty = matches!(line[..], [b'\n'] | [b'\r', b'\n']);
        self.next = match self.next {
            ChunkStage::Size => {
                let size = size(&line).context("a chunk's size is not a number")?;
                output.extend(format!("{size:x}").bytes());
                if size == 0 { ChunkStage::Trailer } else { ChunkStage::Data(size) }
            }
            ChunkStage::EndOfData => {
                ensure!(is_empty, "a chunk is longer than its stated size");
                ChunkStage::Size
            }
            _ if is_empty => ChunkStage::Nothing,
            _ => return Ok(()),
        };
        output.extend(b"\r\n");
        Ok(())
    }
}

fn size(line: &[u8]) -> Option<u64> {
    let digits = str::from_utf8(line.split(|byte| *byte == b';').next()?.trim_ascii()).ok()?;
    u64::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_result_is_the_same_however_the_bytes_arrive() {
        let sent = b"03 ;a-long-extension=of-some-kind\na\nb\n1\r\n\r\r\n0\nTrailer: 1\n\n";
        for step in 1..sent.len() {
            let (mut chunks, mut output) = (Chunks::default(), Vec::new());
            sent.chunks(step).for_each(|piece| chunks.rewrite(piece, &mut output).unwrap());
            assert_eq!(output, b"3\r\na\nb\r\n1\r\n\r\r\n0\r\n\r\n");
        }
    }
}
