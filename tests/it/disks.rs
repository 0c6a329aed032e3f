//! Disks that are full or slow, locks that are held, and folders that root has been in.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, chown};

use rustix::process::Signal;

use crate::support::*;

#[cfg(target_os = "linux")]
#[test]
fn a_deadline_holds_on_a_disk_that_is_really_full() {
    let server = Server::at_first(|| Reply::blocked("600").after(ms(3000)));
    let user = User::of(&server).gap(100);
    // A small disk in a namespace of its own, which this test reaches through /proc.
    let script =
        "mkdir disk && mount -t tmpfs -o size=64k none disk && echo $$ > pid && exec sleep 600";
    let mut owner = user.program("unshare").args(["-rm", "sh", "-c", script]).start();
    eventually("the disk is mounted", || {
        assert!(!owner.has_ended(), "{}", owner.stderr());
        fs::read_to_string(user.path("pid")).is_ok_and(|pid| pid.ends_with('\n'))
    });
    let disk = format!("/proc/{}/cwd/disk", user.read("pid").trim());
    let fetch = |host| user.fetch(&[&server.url_on(host, "/")]).env("HARNERY_HOME", &disk).start();

    let first = fetch("example.com");
    server.await_arrivals(1);
    let queued = [(); 3].map(|()| fetch("example.com"));
    assert_eq!(
        fs::write(format!("{disk}/filler"), [0; 1 << 16]).unwrap_err().kind(),
        std::io::ErrorKind::StorageFull
    );
    first.finish().exits(75).says("No space left");
    queued.into_iter().for_each(|process| drop(process.finish().exits(75).says("not sent")));
    // A site that has no record yet could not pass on its block.
    fetch("example.org").finish().exits(1).says("No space left").says("not sent");
    assert_eq!(server.arrivals().len(), 1);

    fs::remove_file(format!("{disk}/filler")).unwrap();
    fetch("example.com").finish().exits(75);
    assert!(
        fs::exists(format!("{disk}/rules/example.com.json")).unwrap(),
        "the next look makes it last"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn slow_syncs_cost_no_deadline_and_no_rule() {
    let server = Server::new(|_| Reply::blocked("600").after(ms(200)));
    let user = User::of(&server).gap(50);
    let urls: Vec<_> = (0..20).map(|site| server.url_on(&format!("site{site}.com"), "/")).collect();
    let slowly = || {
        let delay = [
            "-f",
            "-qq",
            "-o",
            "/dev/null",
            "--trace=fdatasync",
            "--inject=fdatasync:delay_enter=1s",
        ];
        user.program("strace")
            .args(delay)
            .args(["harnery", "fetch", "-j", "20"])
            .args(user.pins())
            .args(&urls)
            .start()
    };
    for list in [(); 3].map(|()| slowly()) {
        assert!(!list.finish().exits(75).stderr.contains("warning"));
    }
    fs::remove_dir_all(user.path("state/queues")).unwrap();
    user.fetch(&[]).args(&urls).run().exits(75);
    assert_eq!(server.arrivals().len(), 20);
}

#[test]
fn a_busy_jar_loses_no_cookie() {
    let server = Server::new(|request| Reply::ok("").cookie(&format!("c{}=1", request.index)));
    let user = User::of(&server);
    user.write("state/cookies.json.lock", "");
    let lock = File::open(user.path("state/cookies.json.lock")).unwrap();
    lock.lock().unwrap();
    let fetches = [(); 30].map(|()| user.fetch(&[&server.url("/")]).start());
    server.await_arrivals(30);
    std::thread::sleep(ms(1000));
    assert!(!user.path("state/cookies.json").exists(), "written without its lock");
    drop(lock);
    assert_eq!(fetches.map(|fetch| fetch.finish().code), [0; 30]);
    assert_eq!(user.harnery(&["cookies", "ls", "--json"]).run().json_lines().len(), 30);
}

#[test]
fn a_suspended_list_leaves_other_sites_their_gaps() {
    let server = Server::plain();
    let user = User::of(&server).gap(100);
    let urls = (0..50_000).map(|n| server.url_on(&format!("site{}.com", n % 500), "/\n"));
    user.write("list", urls.collect::<String>());
    let list = user.fetch(&["--urls", "list"]).start();
    for _ in 0..10 {
        server.await_arrivals(server.arrivals().len() + 20);
        list.signal(Signal::STOP);
        let others = [(); 3].map(|()| user.fetch(&[&server.url("/"), "-q"]).start());
        assert_eq!(others.map(|other| other.finish().exits(0).stderr), ["", "", ""]);
        list.signal(Signal::CONT);
    }
    assert_apart(&server.arrivals_at("example.com"), ms(100));
}

#[test]
fn a_block_under_a_stuck_lock_still_holds_the_others() {
    let server = Server::new(|_| Reply::blocked("600"));
    let user = User::of(&server);
    user.write("state/queues/example.com.json", "");
    let lock = File::open(user.path("state/queues/example.com.json")).unwrap();
    lock.lock().unwrap();
    user.fetch(&[&server.url("/")]).run().exits(75).says("stuck");
    user.fetch(&[&server.url("/")]).run().exits(75).says("not sent");
    drop(lock);
    user.fetch(&[&server.url("/")]).run().exits(75).says("not sent");
}

#[test]
fn the_files_of_spent_sites_go_and_those_that_matter_stay() {
    let server = Server::at_first(|| Reply::blocked("600"));
    let user = User::of(&server);
    user.fetch(&[&server.url("/")]).run().exits(75);
    user.fetch(&[])
        .args((0..300).map(|site| server.url_on(&format!("site{site}.com"), "/")))
        .run()
        .ok();
    eventually("a later command has tidied up", || {
        user.harnery(&["pace", "wait", "example.org"]).run().ok();
        std::thread::sleep(ms(500));
        files_under(&user.path("state/queues")).len() <= 2
    });
    user.fetch(&[&server.url("/")]).run().exits(75).says("not sent");
}

#[test]
#[ignore = "it needs root, as which scripts/test runs it"]
fn what_root_writes_in_a_users_folder_stays_that_users() {
    const NOBODY: u32 = 65_534;
    let server = Server::new(|_| Reply::blocked("600").cookie("a=1"));
    let user = User::of(&server);
    chown(user.folder(), Some(NOBODY), Some(NOBODY)).unwrap();
    user.fetch(&[&server.url("/")]).env_remove("HARNERY_HOME").run().exits(75);

    let files = files_under(&user.path(".local"));
    assert!(files.iter().any(|file| file.ends_with("rules/example.com.json")));
    for path in
        files.iter().flat_map(|file| file.ancestors()).filter(|it| it.starts_with(user.folder()))
    {
        assert_eq!(path.metadata().unwrap().uid(), NOBODY, "{}", path.display());
    }
}
