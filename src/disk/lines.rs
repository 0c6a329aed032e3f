//! Finding a few lines in a large file, without looking at the others one by one.

use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;

use memchr::memmem::Finder;
use memchr::{memchr, memrchr};

const BLOCK: usize = 32 << 10;

/// A file's first and last lines, with their line ends.
#[derive(Default)]
pub struct Ends {
    pub first: Vec<u8>,
    pub last: Vec<u8>,
    /// Where the lines between them are.
    pub between: Range<u64>,
}

/// Gives `visit` each line that holds `word`, with its place, apart from the first and the last.
pub fn search<E: From<io::Error>>(
    file: impl Read,
    word: &[u8],
    mut visit: impl FnMut(Range<u64>, &[u8]) -> Result<(), E>,
) -> Result<Ends, E> {
    let word = Finder::new(word);
    // Small, so that blocks are read past it rather than through it.
    let mut reader = BufReader::with_capacity(1024, file);
    let mut first = Vec::new();
    let start = reader.read_until(b'\n', &mut first)? as u64;
    let (mut block, mut block_start) = (Vec::with_capacity(BLOCK + 1024), start);
    while reader.by_ref().take(BLOCK as u64).read_to_end(&mut block)? > 0 {
        reader.read_until(b'\n', &mut block)?;
        // The block's last line is carried over, since it may be the file's.
        let lines = &block[..start_of_line(&block, block.len() - 1)];
        let mut done = 0;
        while let Some(hit) = word.find(&lines[done..]).filter(|_| done < lines.len()) {
            let line = start_of_line(lines, done + hit)..end_of_line(lines, done + hit);
            done = line.end;
            visit(block_start + line.start as u64..block_start + done as u64, &lines[line])?;
        }
        block_start += lines.len() as u64;
        block.drain(..lines.len());
    }
    Ok(Ends { first, last: block, between: start..block_start })
}

fn start_of_line(text: &[u8], at: usize) -> usize {
    memrchr(b'\n', &text[..at]).map_or(0, |line_end| line_end + 1)
}

fn end_of_line(text: &[u8], at: usize) -> usize {
    memchr(b'\n', &text[at..]).map_or(text.len(), |line_end| at + line_end + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_what_a_look_at_each_line_would() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let longest = [3, 40, 3 * BLOCK][random.usize(..3)];
            let count = random.usize(..(8 * BLOCK / longest).min(5000));
            let mut line = || {
                let [before, after] = [(); 2].map(|()| "x".repeat(random.usize(..longest)));
                format!("{before}{}{after}\n", ["", "word"][random.usize(..2)])
            };
            let lines: Vec<String> = (0..count + 2).map(|_| line()).collect();
            let text = lines.concat();
            let part = |place: Range<u64>| &text[place.start as usize..place.end as usize];

            for word in ["word", ""] {
                let mut found = Vec::new();
                let ends = search::<io::Error>(text.as_bytes(), word.as_bytes(), |place, line| {
                    assert_eq!(part(place.clone()).as_bytes(), line);
                    found.push(part(place));
                    Ok(())
                });
                let (ends, inner) = (ends.unwrap(), &lines[1..=count]);
                assert!(inner.iter().filter(|line| line.contains(word)).eq(found));
                assert_eq!(part(ends.between), inner.concat());
                assert_eq!(
                    [ends.first, ends.last],
                    [lines[0].as_bytes(), lines[count + 1].as_bytes()]
                );
            }
        }
    }
}
