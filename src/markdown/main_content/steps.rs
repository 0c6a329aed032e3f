//! The order in which a page is cut down. Each step measures what the last one left.

use super::super::page::{PageTree, ROOT};
use super::extras::{without_announced, without_comments, without_link_lists, without_repeats};
use super::furniture::{without_declared, without_named};
use super::hints::PageKind;
use super::measure::Measured;
use super::narrow::{from_the_title, narrowed};
use super::thread::with_bare_posts;

pub fn main_content(whole: PageTree, kind: PageKind) -> PageTree {
    let mut page = Measured::new(whole, kind);
    for step in [
        without_declared,
        without_named,
        without_comments,
        without_announced,
        narrowed,
        from_the_title,
        with_bare_posts,
        without_link_lists,
        without_repeats,
    ] {
        let left = step(&page);
        if left.subtree(ROOT) != page.subtree(ROOT) {
            page = Measured::new(left, kind);
        }
    }
    page.into_tree()
}
