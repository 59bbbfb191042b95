//! Spanish, Portuguese and French.

use super::{Glossary, Order};

pub(super) static SPANISH: Glossary = Glossary {
    order: Order::HeadFirst,
    endings: &["s", "es"],
    compounds: false,
    entries: "
        password: contraseña contrasenia contrasenya palabra_de_paso; keyword: palabra_clave palabras_clave;
        key: clave llave; secret: secreto secreta; credential: credencial; code: código ?cod;
        signature: firma; certificate: certificado; answer: respuesta; question: pregunta; phrase: frase;
        string: cadena; connection: conexión; session: sesión; access: acceso; security: seguridad;
        authentication: autenticación; authorization: autorización; verification: verificación;
        activation: activación; recovery: recuperación; encryption: cifrado encriptación;
        encrypted: cifrada encriptada encriptado; seed: semilla; license: licencia;
        refresh token: token_de_actualización token_de_refresco; otp: ?un_solo_uso;
        private: privado privada; public: público pública; shared: compartido compartida;
        primary: primario primaria; foreign: foránea; unique: único única; master: maestra;
        page: página; paging: paginación; next: siguiente; previous: ?anterior; search: búsqueda;
        idempotency: idempotencia; input: entrada; output: salida;
        card: tarjeta; credit: crédito; debit: débito; account: cuenta; bank: banco bancario bancaria;
        payment: pago; passport: pasaporte; identity: identidad identificación; document: documento;
        national: nacional; national id: cédula; ssn: seguridad_social seguro_social ?nss;
        driver license: licencia_de_conducir permiso_de_conducir carnet_de_conducir;
        user: usuario; customer: cliente; person: ?persona; employee: empleado; company: empresa;
        application: aplicación; server: servidor; admin: administrador; device: dispositivo;
        email: correo correo_electrónico; phone: teléfono celular móvil; address: dirección domicilio;
        birth: nacimiento; surname: apellido; name: nombre; number: número ?nro; id: identificador;
        type: tipo; date: fecha; time: ?hora tiempo; expiry: expiración vencimiento caducidad vigencia;
        duration: duración; length: longitud; size: tamaño; count: cantidad conteo intentos;
        limit: límite; policy: política; rule: regla requisito; status: estado; format: formato;
        hint: pista; description: descripción; label: etiqueta; link: enlace; path: ruta;
        reference: referencia; message: mensaje; strength: fortaleza complejidad; method: método;
        setting: configuración; value: valor; field: campo; masked: enmascarado enmascarada;
        last: último última; digit: dígito; new: nuevo nueva; old: antiguo ?antigua; current: ?actual;
        confirm: confirmar confirmación repetir; max: máximo máxima; min: mínimo mínima;
        whether: indica_si; has: tiene; require: requiere; allow: permite permitir; show: mostrar;
        login: iniciar_sesión inicio_de_sesión inicia_sesión; logout: cerrar_sesión cierre_de_sesión cierra_sesión;
        authenticate: autenticar autentica autenticarse; register: ?registrar registrarse;
        create: crear crea creación; generate: generar ?genera generación; issue: emitir solicitar;
        add: agregar añadir; get: obtener obtiene consultar consulta devuelve; list: listar lista listado;
        find: buscar; download: descargar; export: exportar exporta; import: importar;
        update: actualizar actualiza actualización cambiar cambia cambio modificar editar; set: establecer;
        save: guardar; reset: restablecer restablecimiento resetear; refresh: renovar refrescar;
        recover: recuperar; forgot: olvidé olvido olvidada; rotate: rotar regenerar;
        delete: eliminar elimina borrar; revoke: revocar; disable: desactivar; enable: activar;
        cancel: cancelar; verify: verificar validar comprobar; send: enviar;
        of: ?de ?del; for: ?para; with: ?con; by: ?por; in: ?en; and: ?y; or: ?o; that: ?que; if: ?si;
        is: ?es; not: ?no; without: ?sin; must: ?debe; used: usado usada utilizado utilizada; your: ?su ?tu;
        : ?el ?la ?los ?las ?un ?una",
};

pub(super) static PORTUGUESE: Glossary = Glossary {
    order: Order::HeadFirst,
    endings: &["s", "es"],
    compounds: false,
    entries: "
        password: senha palavra_passe; keyword: palavra_chave palavras_chave; key: chave;
        secret: segredo secreto secreta; credential: credencial credenciais; code: código ?cod;
        signature: assinatura; certificate: certificado; answer: resposta; question: pergunta; phrase: frase;
        connection: conexão; session: sessão; access: acesso; security: segurança;
        authentication: autenticação; authorization: autorização; verification: verificação;
        activation: ativação; recovery: recuperação; encryption: criptografia;
        encrypted: criptografada criptografado; license: licença;
        refresh token: token_de_atualização; otp: ?uso_único;
        private: privado privada; public: público pública; shared: compartilhado compartilhada;
        primary: primário primária; foreign: estrangeira; unique: único única; master: mestra;
        invoice id: chave_de_acesso_da_nota chave_de_acesso_da_nfe;
        page: página; paging: paginação; next: próximo próxima; previous: ?anterior; search: busca pesquisa;
        idempotency: idempotência; input: entrada; output: saída;
        card: cartão cartões; credit: crédito; debit: débito; account: conta; bank: banco bancário bancária;
        bank account: conta_corrente; payment: pagamento; passport: passaporte;
        identity: identidade identificação; document: documento; national: nacional;
        ssn: segurança_social; driver license: cnh carteira_de_motorista carta_de_condução;
        national id: ?rg cartão_de_cidadão;
        user: usuário utilizador; customer: cliente; person: pessoa; employee: funcionário; company: empresa;
        application: aplicação aplicativo; server: servidor; admin: administrador; device: dispositivo;
        phone: telefone celular telemóvel; address: endereço morada; birth: nascimento;
        surname: sobrenome; name: nome; number: número ?nro; id: identificador;
        type: tipo; date: ?data ?dt; time: ?hora ?tempo; expiry: expiração validade vencimento;
        duration: duração; length: comprimento; size: tamanho; count: quantidade qtd tentativas;
        limit: limite; policy: política; rule: regra requisito; status: estado situação; format: formato;
        hint: dica; description: descrição; label: rótulo; path: caminho; reference: referência;
        message: mensagem; strength: força complexidade; method: método; setting: configuração configurações;
        value: valor; field: campo; masked: mascarado mascarada; last: último última; digit: dígito;
        new: ?novo ?nova; old: antigo antiga; current: atual; confirm: confirmar confirmação repetir;
        max: máximo máxima; min: mínimo mínima;
        whether: ?indica_se; has: ?tem possui; require: requer exige; allow: permite permitir; show: mostrar exibir;
        login: entrar logar iniciar_sessão ?fazer_login ?efetuar_login ?realizar_login;
        logout: sair deslogar encerrar_sessão terminar_sessão; authenticate: autenticar autentica;
        register: cadastrar cadastra cadastro ?registrar registar;
        create: criar cria criação; generate: gerar gera geração; issue: emitir solicitar;
        add: adicionar incluir; get: obter obtém consultar consulta retorna; list: listar lista listagem;
        find: buscar pesquisar; download: baixar; export: exportar exporta; import: importar;
        update: atualizar atualiza atualização alterar altera alteração trocar troca editar; set: definir;
        save: salvar; reset: redefinir redefinição resetar; refresh: renovar; recover: recuperar;
        forgot: esqueci esqueceu; rotate: rotacionar regenerar;
        delete: excluir exclui deletar apagar ?remover; revoke: revogar; disable: desativar; enable: ativar;
        cancel: cancelar; verify: verificar validar; send: enviar;
        of: ?de ?do ?da ?dos ?das; for: ?para; with: ?com; by: ?por ?pelo ?pela; in: ?em ?no ?na; and: ?e;
        or: ?ou; that: ?que; if: ?se; not: não; without: ?sem; must: ?deve;
        used: usado usada utilizado utilizada; your: ?seu ?sua;
        : ?o ?a ?os ?as ?um ?uma ?minha",
};

pub(super) static FRENCH: Glossary = Glossary {
    order: Order::HeadFirst,
    endings: &["s"],
    compounds: false,
    entries: "
        password: mot_de_passe mots_de_passe mot_passe mdp; passphrase: phrase_de_passe phrase_secrète;
        keyword: mot_clé mots_clés; key: clé clés ?clef; token: jeton; secret: ?secrète;
        secret code: code_confidentiel ?code_secret; credential: identifiants_de_connexion;
        certificate: certificat; answer: ?réponse; string: chaîne; login: connexion;
        connection string: chaîne_de_connexion; access: accès ?access; security: sécurité;
        authentication: authentification; authorization: autorisation; recovery: récupération secours;
        encryption: chiffrement; encrypted: chiffré chiffrée; refresh token: jeton_de_rafraîchissement jeton_d_actualisation;
        otp: ?à_usage_unique; private: privé privée; public: publique; shared: partagé partagée;
        primary: primaire; foreign: étrangère; next: suivant suivante; previous: ?précédent précédente;
        search: recherche; sort: ?tri; input: ?entrée; output: ?sortie;
        card: carte; cvv: cryptogramme cryptogramme_visuel; account: compte; bank: banque bancaire;
        bank account number: ?rib; payment: paiement; passport: passeport; identity: identité;
        national: nationale; ssn: sécurité_sociale ?nir; driver license: permis_de_conduire;
        user: utilisateur; person: personne; employee: salarié; company: entreprise société;
        server: serveur; admin: administrateur; device: appareil;
        email: courriel; address: adresse; birth: naissance; first name: prénom; name: nom;
        number: numéro; id: identifiant; time: heure; expiry: échéance validité; duration: durée;
        length: longueur; size: taille; count: ?nombre tentatives; limit: limite; policy: politique;
        rule: règle; status: statut état; hint: ?indice; label: libellé; link: ?lien; path: chemin;
        strength: robustesse complexité; method: méthode; setting: paramètre; value: valeur; field: ?champ;
        masked: ?masqué masquée; last: dernier dernière; digit: chiffres; new: ?nouveau nouvelle nouvel;
        old: ancien ancienne; current: actuel actuelle; confirm: confirmer;
        whether: indique_si; has: possède; require: nécessite; allow: autoriser; show: afficher;
        login: se_connecter connecter; logout: déconnexion déconnecter se_déconnecter;
        authenticate: authentifier authentifie; register: inscrire ?inscription;
        create: créer crée ?création; generate: générer génère; issue: émettre demander;
        add: ajouter ajoute; get: obtenir récupérer récupère consulter retourne renvoie; list: ?lister liste;
        find: rechercher; download: télécharger; export: ?exporter; import: ?importer;
        update: ?modifier modifie ?modifies ?modification ?changer changement mettre_à_jour mise_à_jour; set: définir;
        save: enregistrer; reset: réinitialiser réinitialise réinitialisation;
        refresh: renouveler rafraîchir actualiser; forgot: oublié; rotate: régénérer;
        delete: supprimer supprime ?suppression; revoke: révoquer; disable: désactiver; enable: activer;
        cancel: annuler; verify: ?vérifier valider; send: envoyer;
        of: ?de ?d ?du ?des; for: ?pour; with: avec; by: ?par; in: ?dans ?en ?sur; to: ?à ?au; and: ?et;
        or: ?ou; that: ?que ?qui; if: ?si; is: ?est; not: ?pas; without: ?sans; must: ?doit;
        used: ?utilisé utilisée permettant; your: votre;
        : ?le ?la ?l ?les ?un ?une ?son ?ne",
};
