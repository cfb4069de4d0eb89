name: jevk
version: "0.2.0"
description: Connects Hermes to jevk
