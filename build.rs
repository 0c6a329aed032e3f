//! Links the unwinder into the binary. Loading it as libgcc_s costs every command a tenth of a
//! millisecond.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let mentions = |variable, word| env::var(variable).is_ok_and(|value| value.contains(word));
    // A static build links it already, and a second copy would clash.
    if mentions("TARGET", "-linux-gnu") && !mentions("CARGO_CFG_TARGET_FEATURE", "crt-static") {
        println!("cargo::rustc-link-arg-bins=-Wl,--whole-archive,-lgcc_eh,--no-whole-archive");
    }
}
