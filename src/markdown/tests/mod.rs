mod charsets;
mod examples;
mod limits;
mod main_content;
mod round_trip;

use super::{Scope, from_html};

const BASE: &str = "https://example.com/docs/page";

fn convert(html: &str, scope: Scope) -> anyhow::Result<String> {
    from_html(html, &BASE.parse().unwrap(), scope)
}

fn whole(html: &str) -> String {
    convert(html, Scope::Whole).unwrap()
}
