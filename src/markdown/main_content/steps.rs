//! The order in which a page is cut down. Each step measures what the last one left.

use super::super::page::PageTree;
use super::extras::{without_announced, without_comments, without_link_lists, without_repeats};
use super::furniture::{without_declared, without_named};
use super::hints::PageKind;
use super::measure::Measured;
use super::narrow::{from_the_title, narrowed};
use super::thread::with_bare_posts;

pub fn main_content<'a>(whole: &PageTree<'a>, kind: PageKind) -> PageTree<'a> {
    let mut page = without_declared(&Measured::new(whole, kind));
    for step in [
        without_named,
        without_comments,
        without_announced,
        narrowed,
        from_the_title,
        with_bare_posts,
        without_link_lists,
        without_repeats,
    ] {
        page = step(&Measured::new(&page, kind));
    }
    page
}
