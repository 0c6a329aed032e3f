//! Self-signed certificates, made afresh for each test.

use rcgen::{BasicConstraints, CertificateParams, IsCa, KeyPair};

pub struct Certificate {
    pub pem: String,
    pub key_pem: String,
}

impl Certificate {
    pub fn for_host(host: &str) -> Self {
        Self::with(host, |_| ())
    }

    /// As `openssl req -x509` makes them.
    pub fn marked_as_authority(host: &str, last_year: i32) -> Self {
        Self::with(host, |params| {
            params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
            params.not_after = rcgen::date_time_ymd(last_year, 1, 1);
        })
    }

    fn with(host: &str, adjust: impl FnOnce(&mut CertificateParams)) -> Self {
        let key = KeyPair::generate().unwrap();
        let mut params = CertificateParams::new([host.to_owned()]).unwrap();
        adjust(&mut params);
        Self { pem: params.self_signed(&key).unwrap().pem(), key_pem: key.serialize_pem() }
    }
}
