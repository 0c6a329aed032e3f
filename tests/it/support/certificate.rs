//! Certificates, made afresh for each test.

use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};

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

    /// A server's certificate followed by an intermediate's, and the root above them in PEM.
    pub fn with_intermediate(host: &str) -> (Self, String) {
        let authority = |name: &str| {
            let mut params = CertificateParams::default();
            params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
            params.distinguished_name.push(DnType::CommonName, name);
            (params, KeyPair::generate().unwrap())
        };
        let ((root, root_key), (middle, middle_key)) = (authority("Root"), authority("Middle"));
        let root_pem = root.self_signed(&root_key).unwrap().pem();
        let middle_pem = middle.signed_by(&middle_key, &Issuer::new(root, root_key)).unwrap().pem();
        let (own, key) =
            (CertificateParams::new([host.to_owned()]).unwrap(), KeyPair::generate().unwrap());
        let own_pem = own.signed_by(&key, &Issuer::new(middle, middle_key)).unwrap().pem();
        (Self { pem: own_pem + &middle_pem, key_pem: key.serialize_pem() }, root_pem)
    }

    fn with(host: &str, adjust: impl FnOnce(&mut CertificateParams)) -> Self {
        let key = KeyPair::generate().unwrap();
        let mut params = CertificateParams::new([host.to_owned()]).unwrap();
        adjust(&mut params);
        Self { pem: params.self_signed(&key).unwrap().pem(), key_pem: key.serialize_pem() }
    }
}
