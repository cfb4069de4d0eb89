name: jevk
version: "0.1.0"
description: Connects Hermes to jevk
